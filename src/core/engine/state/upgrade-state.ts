import type { Call } from "../../facts/call.js";
import type { CallHistory } from "../../facts/call-history.js";
import type { Check } from "../../facts/checks/checks.js";
import type { FinishedCall } from "../../facts/finished-call.js";
import { upgradeFacts } from "../../facts/stored-facts.js";
import type { Pace } from "../../facts/waiting.js";
import type { AgentState } from "../agent/agent-state.js";
import type { Rules } from "../rules.js";
import type { RunsState } from "../runs/run-state.js";
import { upgradeAnomalies } from "./upgrade-anomalies.js";

/** Brings a state of version 1 up to date, in place. All else that has been added since is optional. */
export function upgradeState({ runs, agent }: { runs: RunsState; agent: AgentState }, rules: Rules): void {
  upgradeAnomalies(agent, rules);
  agent.stateVersions = new Map();
  runs.events = 0;
  runs.refused = new Map();
  for (const run of runs.open.values()) {
    Object.assign(run, { given: run.verdict, isPast: false, lastEventNumber: 0 });
    upgradeHistory(run.history);
  }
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
