import { forgetCalls } from "../../facts/call-history.js";
import { recordAfterGap } from "../../facts/ledger/work-record.js";
import type { Rules } from "../rules.js";
import { familyOf } from "./families.js";
import { resetLadder } from "./guard.js";
import type { RunState, RunsState } from "./run-state.js";
import { conversationOf, statesIn, suppliedTo } from "./shared-state.js";

/**
 * Forgets what a run's lost events may have outdated, including what the run shares with its family and its session.
 * No finding or verdict can then rest on evidence from both sides of the gap, whichever detector it comes from.
 */
export function noteGap(runs: RunsState, run: RunState, { detectors, tracesValues }: Rules): void {
  run.coverage.isIncomplete = familyOf(runs, run).isIncomplete = true;
  familyOf(runs, run).work = recordAfterGap({ run: run.id, step: run.step });
  run.failure = undefined;
  forgetCalls(run.history);
  // A call without an id would be paired with the result of another.
  run.history.open = run.history.open.filter(({ id }) => id !== undefined);
  resetLadder(run.ladder);
  run.ladder.owed.clear();
  // The check that superseded a job may be among the lost events.
  for (const job of conversationOf(runs, run).jobs?.values() ?? []) job.isSettled = true;
  if (tracesValues) suppliedTo(runs, run).isIncomplete = true;
  for (const { id, detector } of detectors.values()) {
    if (!detector.stateSurvivesGap) statesIn(runs, run, detector.stateScope).delete(id);
  }
}
