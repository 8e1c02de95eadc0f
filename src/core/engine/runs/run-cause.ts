import { causeOf } from "../../detectors/cause.js";
import type { Cause } from "../../events/finding.js";
import { errorPattern } from "../../facts/results/error-pattern.js";
import type { RunState } from "./run-state.js";

// A run that fails is blamed on its last call if that failed, or on a tool that failed again and again and never came
// back. A single failure that the run went on from explains nothing.

/** Takes note of a finished call, and gives its cause if it failed. */
export function noteOutcome(run: RunState, tool: string, failed: boolean, pattern?: string): Cause | undefined {
  const { failure } = run;
  if (failed) run.failure = { tool, pattern, isRepeated: failure?.tool === tool, isLast: true };
  else if (failure?.tool === tool) run.failure = undefined;
  else if (failure) failure.isLast = false;
  return failed ? causeOf(tool, pattern) : undefined;
}

/** `pattern` is given if the words of the run's error were withheld. */
export function causeOfEnd(
  { summary: { status, error, paused }, failure, findings }: RunState,
  pattern?: string,
): Cause | undefined {
  if (paused || (status !== "error" && status !== "stopped")) return undefined;
  if (failure?.isLast || failure?.isRepeated) return causeOf(failure.tool, failure.pattern);
  // The error of a stopped run is the guard's own message, so the call that it kept repeating is blamed.
  if (status === "stopped") return findings.findLast(({ cause }) => cause?.tool !== undefined)?.cause;
  return error ? causeOf(undefined, pattern ?? errorPattern(error)) : undefined;
}
