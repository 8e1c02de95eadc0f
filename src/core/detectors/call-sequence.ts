import type { Call } from "../facts/call.js";
import type { FinishedCall } from "../facts/finished-call.js";
import { isInterlude } from "../facts/waiting.js";

/** A call as `stuck` and `loop` compare it. */
export interface Beat extends Pick<Call, "tool" | "argsPreview" | "step" | "attempt"> {
  /** Equal for calls that count as the same. Absent for one that equals no other. */
  token?: string | number;
  key: string;
  waiting?: FinishedCall["waiting"];
  /** A sleep or a move, which neither makes a cycle nor breaks one. */
  isInterlude?: boolean;
  error?: string;
  hasResult: boolean;
}

/** Judges calls with their results, and the calls alone for as long as the run has no result. Each has its own track. */
export function onEachBeat<Track, Context extends { state: { answered: Track; unanswered: Track } }>(
  judge: (beat: Beat, track: Track, context: Context) => void,
): { callStarted(call: Call, context: Context): void; callFinished(finished: FinishedCall, context: Context): void } {
  return {
    callStarted(call, context) {
      if (call.resultsUnknown) judge(unansweredBeat(call), context.state.unanswered, context);
    },
    callFinished({ call, outcome, waiting, result, blocked }, context) {
      const beat = beatOf(call, outcome, call.attempt, waiting);
      beat.error = result.error;
      beat.hasResult = !blocked;
      judge(beat, context.state.answered, context);
    },
  };
}

function unansweredBeat(call: Call): Beat {
  // Without results every call follows a call, so only a stated batch makes siblings.
  return beatOf(call, call.facts.key, call.batch === undefined ? -call.step : call.attempt, call.waiting);
}

function beatOf(call: Call, token: Beat["token"], attempt: number, waiting: Beat["waiting"]): Beat {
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
    hasResult: false,
  };
}

export const TRY_SOMETHING_ELSE =
  "Doing it again will not help. Use what you already have, try a different approach, or tell the user what is in the way.";
