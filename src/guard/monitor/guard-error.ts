import type { Verdict } from "../../core/events/finding.js";

/** Thrown by a wrapped function in place of running it. Its message is written for the model. */
export class GuardError extends Error {
  override readonly name = "GuardError";
  /** `block`: hand the message to the model as the tool's result. `stop`: end the run. */
  readonly verdict: Verdict;

  constructor(verdict: Verdict) {
    super(verdict.message);
    this.verdict = verdict;
  }
}
