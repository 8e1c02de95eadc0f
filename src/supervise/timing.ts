/** Node fires a timer with a longer delay at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The delay in seconds: `first`, doubled for each earlier try, up to `longest`. */
export function backOff(earlierTries: number, first: number, longest: number): number {
  return Math.min(first * 2 ** earlierTries, Math.max(first, longest));
}

/** Calls `act` after a delay. Returns a function that cancels the call. */
export function after(seconds: number, act: () => void): () => void {
  const timer = setTimeout(act, Math.min(seconds * 1000, MAX_TIMER_MS));
  return () => clearTimeout(timer);
}

/** Resolves when the time is up, or at once when the signal aborts. */
export function wait(seconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      cancelTimer();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const cancelTimer = after(seconds, end);
    if (signal.aborted) end();
    else signal.addEventListener("abort", end);
  });
}
