import type { Waste } from "../events/waste.js";
import type { Call } from "./call.js";
import type { Check, CheckOrigin } from "./checks/checks.js";
import type { ResultFacts } from "./results/result-facts.js";

/** A call with its result, and how that compares with the run's earlier ones. */
export interface FinishedCall {
  call: Call;
  result: ResultFacts;
  /** The step of the result. */
  step: number;
  /** Refused and never run: an attempt, but neither a result nor a failure. */
  blocked: boolean;
  /** It ran, did not fail, and is no red check. */
  succeeded: boolean;
  /** The checks that came to a result. */
  checks: readonly Check[];
  /** Set if the checks are those of a background job, which another call may have started. */
  origin?: CheckOrigin;
  /** Equal for the same call with the same result. */
  outcome: number;
  /** The call is new, or has a result that it never had. */
  news: boolean;
  /** An earlier attempt made the same call and got the same result. */
  repeated: boolean;
  /** It brought no news, but something had changed since it was last made, so making it again was fair. */
  afterChange: boolean;
  /** The call's own `waiting`, if time alone may change its result. */
  waiting?: Call["waiting"];
  /** It may have changed something that later calls depend on. */
  changed: boolean;
  /** How many changes the run had made before it. */
  changesBefore: number;
  /** What it cost, if it failed, was blocked, was repeated for nothing or was a red check. */
  spent?: Waste;
}

/** Whether the call got anything done or learnt. Thinking, handing over and hearing the same again do neither. */
export function isWork({ call: { facts }, news, blocked }: FinishedCall): boolean {
  return news && !blocked && facts.kind !== "think" && facts.handsTo === undefined;
}
