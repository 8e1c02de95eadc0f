import { behaviourChanged } from "./behaviour-changed.js";
import { budgetExceeded } from "./budget-exceeded.js";
import { compactionLoop } from "./compaction-loop.js";
import type { Detector } from "./detector.js";
import { duplicateAction } from "./duplicate-action.js";
import { emptyResponse } from "./empty-response.js";
import { errorStorm } from "./error-storm.js";
import { failedWait } from "./failed-wait.js";
import { falseSuccess } from "./false-success.js";
import { hallucinatedToolOutput } from "./hallucinated-tool-output.js";
import { handoffLoop } from "./handoff-loop.js";
import { highErrorRate } from "./high-error-rate.js";
import { inventedValue } from "./invented-value.js";
import { loop } from "./loop.js";
import { missedRun } from "./missed-run.js";
import { missingApproval } from "./missing-approval.js";
import { noProgress } from "./no-progress.js";
import { noReply } from "./no-reply.js";
import { openTodos } from "./open-todos.js";
import { printedCall } from "./printed-call.js";
import { promptDriftCaused } from "./prompt-drift-caused.js";
import { repeatedFailure } from "./repeated-failure.js";
import { retrievalMismatch } from "./retrieval-mismatch.js";
import { sameReply } from "./same-reply.js";
import { silentSubstitution } from "./silent-substitution.js";
import { stalled } from "./stalled.js";
import { stuck } from "./stuck.js";
import { testThrashing } from "./test-thrashing.js";
import { testsDropped } from "./tests-dropped.js";
import { textLoop } from "./text-loop.js";
import { toolErrorRate } from "./tool-error-rate.js";
import { truncated } from "./truncated.js";
import { unsupportedClaim } from "./unsupported-claim.js";
import { unverified } from "./unverified.js";

/** The detectors in the order in which they run. `no_progress` and `unsupported_claim` read what earlier ones found. */
export const BUILT_IN_DETECTORS: readonly Detector[] = [
  stuck,
  loop,
  noProgress,
  repeatedFailure,
  duplicateAction,
  textLoop,
  handoffLoop,
  compactionLoop,
  errorStorm,
  sameReply,
  testThrashing,
  hallucinatedToolOutput,
  falseSuccess,
  inventedValue,
  testsDropped,
  openTodos,
  unverified,
  missingApproval,
  silentSubstitution,
  unsupportedClaim,
  promptDriftCaused,
  retrievalMismatch,
  noReply,
  printedCall,
  truncated,
  stalled,
  budgetExceeded,
  emptyResponse,
  highErrorRate,
  toolErrorRate,
  failedWait,
  missedRun,
  behaviourChanged,
];

export function detectorById(id: string): Detector | undefined {
  return BUILT_IN_DETECTORS.find((detector) => detector.id === id);
}
