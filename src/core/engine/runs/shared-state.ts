import type { Detector } from "../../detectors/detector.js";
import type { AnyEvent } from "../../events/event.js";
import { remember } from "../../facts/bounded.js";
import type { Jobs } from "../../facts/checks/jobs.js";
import { noteSupplied, type SuppliedValues, sourceOf, type TracedValue, traceValues } from "../../facts/values.js";
import { familyOf } from "./families.js";
import type { DetectorStates, RunState, RunsState, Shared } from "./run-state.js";

// Finds the memory that a run has to itself, or shares with its family or its session.

/** Beside those of the open runs. */
const MAX_SESSIONS = 1000;

export function detectorState(runs: RunsState, run: RunState, detector: Detector): unknown {
  if (detector.state === undefined) return undefined;
  const states = statesIn(runs, run, detector.stateScope);
  if (states.get(detector.id) === undefined) states.set(detector.id, detector.state());
  return states.get(detector.id);
}

function statesIn(runs: RunsState, run: RunState, scope: Detector["stateScope"]): DetectorStates {
  if (scope === "family") return familyOf(runs, run).detectors;
  // A subagent shares its parent's session id, but not its conversation.
  if (scope !== "session" || run.session === undefined || run.parent !== undefined) return run.detectors;
  return sessionOf(runs, run.session).detectors;
}

function sessionOf({ sessions, open }: RunsState, id: string): Shared {
  return remember(sessions, id, sessions.get(id) ?? { detectors: new Map() }, MAX_SESSIONS + 2 * open.size);
}

/** What the runs of a session share, or without one the runs of a family. */
function conversationOf(runs: RunsState, run: RunState): Shared {
  return run.session === undefined ? familyOf(runs, run) : sessionOf(runs, run.session);
}

/** A job may end in a later run than the one that started it. */
export function jobsOf(runs: RunsState, run: RunState): Jobs {
  const conversation = conversationOf(runs, run);
  conversation.jobs ??= new Map();
  return conversation.jobs;
}

function suppliedTo(runs: RunsState, run: RunState): SuppliedValues {
  const conversation = conversationOf(runs, run);
  conversation.supplied ??= { origins: new Map(), isIncomplete: false };
  conversation.supplied.isIncomplete ||= run.coverage.resultsWithoutOutput > 0;
  return conversation.supplied;
}

export function noteValues(runs: RunsState, run: RunState, event: AnyEvent, values: readonly string[]): void {
  const source = sourceOf(event, run.parent !== undefined);
  if (source) noteSupplied(suppliedTo(runs, run), values, { source, run: run.id, step: run.step });
}

export function tracedValues(
  runs: RunsState,
  run: RunState,
  values: readonly string[],
  masked: AnyEvent,
): TracedValue[] {
  const { origins, isIncomplete } = suppliedTo(runs, run);
  // If the request is not in the record, any value may have been in it. So may any that another agent has seen.
  const lacksRequest = run.ancestors !== undefined || (run.parent === undefined && !run.coverage.hasInput);
  return traceValues(values, masked, { origins, isIncomplete: isIncomplete || lacksRequest });
}
