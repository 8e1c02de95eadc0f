const TICK_MS = 15_000;

/** Calls `tick` on a timer that keeps neither the process nor the target alive. Gives the function that stops it. */
export function startTicker(target: { tick(): void }): () => void {
  const reference = new WeakRef(target);
  try {
    const timer = setInterval(() => {
      const alive = reference.deref();
      if (alive) alive.tick();
      else clearInterval(timer);
    }, TICK_MS);
    timer.unref?.();
    return () => clearInterval(timer);
  } catch {
    // Some edge runtimes allow no timers outside a request. There, the application calls `tick` itself.
    return () => {};
  }
}
