/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** In seconds: `first`, doubled for each earlier try, up to `longest`. */
export function backOff(earlierTries: number, first: number, longest: number): number {
  return Math.min(first * 2 ** earlierTries, Math.max(first, longest));
}

/** Gives the function that calls it off. */
export function after(seconds: number, act: () => void): () => void {
  const timer = setTimeout(act, Math.min(seconds * 1000, MAX_TIMER_MS));
  return () => clearTimeout(timer);
}

/** Resolves when the time is up, or at once when the signal aborts. */
export function wait(seconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      callOff();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const callOff = after(seconds, end);
    if (signal.aborted) end();
    else signal.addEventListener("abort", end);
  });
}
