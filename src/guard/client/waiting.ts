const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 30_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Clamps a delay for `setTimeout`, which fires at once if the delay is too long. */
export function timerDelay(milliseconds: number): number {
  return Math.min(Math.max(0, milliseconds), MAX_TIMER_MS);
}

/** The backoff after this many failures in a row, with jitter so that agents do not all come back at once. */
export function retryDelay(failures: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), MAX_DELAY_MS) * (0.75 + Math.random() / 4);
}

/** Resolves after the time, or as soon as `sooner` settles or aborts. It leaves no timer behind. */
export function waitAtMost(milliseconds: number, sooner?: Promise<unknown> | AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const signal = sooner && "aborted" in sooner ? sooner : undefined;
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, timerDelay(Math.ceil(milliseconds)));
    if (signal?.aborted) done();
    else signal?.addEventListener("abort", done);
    if (sooner && "then" in sooner) sooner.then(done, done);
  });
}
