import type { Call } from "../facts/call.js";
import type { CallHistory } from "../facts/call-history.js";
import type { Check } from "../facts/checks/checks.js";
import type { FinishedCall } from "../facts/finished-call.js";
import { upgradeFacts } from "../facts/stored-facts.js";
import type { Pace } from "../facts/waiting.js";
import type { RunsState } from "./runs/run-state.js";

/** Brings the state of a version 1 snapshot up to date, in place. All else that has been added since is optional. */
export function upgradeState({ runs }: { runs: RunsState }): void {
  for (const { history } of runs.open.values()) upgradeHistory(history);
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
