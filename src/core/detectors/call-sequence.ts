import type { Call } from "../facts/call.js";
import type { FinishedCall } from "../facts/finished-call.js";
import { isInterlude } from "../facts/waiting.js";

/** A call as `stuck` and `loop` compare it. */
export interface ComparedCall extends Pick<Call, "tool" | "argsPreview" | "step" | "attempt"> {
  /** Calls that count as the same have the same token. A call without one equals no other. */
  token?: string | number;
  key: string;
  waiting?: FinishedCall["waiting"];
  /** Whether the call only sleeps or changes directory. Such calls alone make no loop, and do not break one. */
  isInterlude?: boolean;
  error?: string;
  pattern?: string;
  hasResult: boolean;
}

/**
 * Makes the hooks that pass each call to `judge`. Calls with results go to the `answered` track. While the run has
 * recorded no result, the calls alone go to `unanswered`.
 */
export function onEachCall<Track, Context extends { state: { answered: Track; unanswered: Track } }>(
  judge: (compared: ComparedCall, track: Track, context: Context) => void,
): { callStarted(call: Call, context: Context): void; callFinished(finished: FinishedCall, context: Context): void } {
  return {
    callStarted(call, context) {
      if (call.resultsUnknown) judge(withoutResult(call), context.state.unanswered, context);
    },
    callFinished({ call, outcome, waiting, result, blocked }, context) {
      const compared = toCompared(call, outcome, call.attempt, waiting);
      compared.error = result.error;
      compared.pattern = result.pattern;
      compared.hasResult = !blocked;
      judge(compared, context.state.answered, context);
    },
  };
}

function withoutResult(call: Call): ComparedCall {
  // Without results, any two calls look like one batch, so only a `batch` field groups them.
  return toCompared(call, call.facts.key, call.batch === undefined ? -call.step : call.attempt, call.waiting);
}

function toCompared(
  call: Call,
  token: ComparedCall["token"],
  attempt: number,
  waiting: ComparedCall["waiting"],
): ComparedCall {
  const { tool, argsPreview, step, facts, exempt } = call;
  return {
    tool,
    argsPreview,
    step,
    attempt,
    token: exempt ? undefined : token,
    key: facts.key ?? "",
    waiting,
    isInterlude: isInterlude({ call, waiting }),
    error: undefined,
    pattern: undefined,
    hasResult: false,
  };
}

export const TRY_SOMETHING_ELSE =
  "Doing it again will not help. Use what you already have, try a different approach, or tell the user what is in the way.";
