import { timerDelay } from "../guard/client/waiting.js";

/** The delay in seconds: `first`, doubled for each earlier try, up to `longest`. */
export function backOff(earlierTries: number, first: number, longest: number): number {
  return Math.min(first * 2 ** earlierTries, Math.max(first, longest));
}

/** Calls `act` after a delay. Returns a function that cancels the call. */
export function after(seconds: number, act: () => void): () => void {
  const timer = setTimeout(act, timerDelay(seconds * 1000));
  return () => clearTimeout(timer);
}
