import type { Call } from "../../facts/call.js";
import type { CallHistory } from "../../facts/call-history.js";
import type { CheckRecord } from "../../facts/checks/check-record.js";
import type { Check } from "../../facts/checks/checks.js";
import type { ClaimKind } from "../../facts/claims/claim.js";
import type { FinishedCall } from "../../facts/finished-call.js";
import { createEarlierTurns } from "../../facts/ledger/earlier-turns.js";
import { createWorkRecord, type Deed } from "../../facts/ledger/work-record.js";
import { upgradeFacts } from "../../facts/stored-facts.js";
import type { Pace } from "../../facts/waiting.js";
import type { AgentState } from "../agent/agent-state.js";
import type { Rules } from "../rules.js";
import { familyOf } from "../runs/families.js";
import type { Family, RunState, RunsState } from "../runs/run-state.js";
import { upgradeAnomalies } from "./upgrade-anomalies.js";

/** Brings a state of version 1 up to date, in place. All else that has been added since is optional. */
export function upgradeState({ runs, agent }: { runs: RunsState; agent: AgentState }, rules: Rules): void {
  upgradeAnomalies(agent, rules);
  agent.stateVersions = new Map();
  agent.counters.costUsd ||= undefined;
  runs.events = 0;
  runs.refused = new Map();
  for (const run of runs.open.values()) {
    Object.assign(run, { given: run.verdict, isPast: false, lastEventNumber: 0, wasted: { steps: [] } });
    if (!run.coverage.hasCost) run.summary.costUsd = undefined;
    upgradeHistory(run.history);
    upgradeWork(familyOf(runs, run), run);
  }
  for (const session of runs.sessions.values()) session.turns = createEarlierTurns("unknown");
}

/** Version 1 kept the red checks and the failed actions in a detector's state, and no other record of the work. */
function upgradeWork(family: Family, { id, step }: RunState): void {
  const old = family.detectors.get("false_success") as
    | (CheckRecord & { failedActions?: Map<ClaimKind, Deed> })
    | undefined;
  const failed = [...(old?.failedActions ?? [])].map(([kind, deed]): [ClaimKind, Deed] => [
    kind,
    { ...deed, isDone: false },
  ]);
  const { redChecks, greenKeys } = old ?? {};
  family.work ??= {
    ...createWorkRecord(),
    redChecks,
    greenKeys,
    deeds: new Map(failed),
    ran: { unknown: { run: id, step } },
  };
  family.detectors.delete("false_success");
}

function upgradeHistory(history: CallHistory): void {
  history.news = history.writeCalls = 0;
  for (const seen of history.seen.values()) {
    const { time, sleptBefore, patientRepeats } = seen as unknown as Pace;
    seen.pace = { time, sleptBefore, patientRepeats, newsBefore: 0, writeCallsBefore: 0, waitedSeconds: 0 };
  }
  for (const call of history.open) upgradeCall(call);
  for (const finished of history.held as (FinishedCall & { check?: Check })[]) {
    upgradeCall(finished.call);
    finished.result = upgradeFacts({ ...finished.result });
    finished.checks = finished.check ? [finished.check] : [];
  }
}

function upgradeCall(call: Call): void {
  call.facts = upgradeFacts({ ...call.facts });
}
