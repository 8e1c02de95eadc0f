import { timerDelay } from "./waiting.js";

/** A timer that keeps neither the process nor its owner alive. Times are those of `performance.now`. */
export class QuietTimer {
  private handle: ReturnType<typeof setTimeout> | undefined;
  private dueAt = Number.POSITIVE_INFINITY;

  constructor(private readonly task: () => void) {}

  /** Sets the timer, unless it is already set for an earlier time. */
  fireBy(dueAt: number): void {
    if (dueAt >= this.dueAt) return;
    this.clear();
    try {
      this.handle = setTimeout(QuietTimer.fire, timerDelay(Math.ceil(dueAt - performance.now())), new WeakRef(this));
      this.handle.unref?.();
      this.dueAt = dueAt;
    } catch {
      // Some edge runtimes allow no timers outside a request. There the application must flush by itself.
    }
  }

  clear(): void {
    clearTimeout(this.handle);
    this.dueAt = Number.POSITIVE_INFINITY;
  }

  private static fire(reference: WeakRef<QuietTimer>): void {
    const timer = reference.deref();
    timer?.clear();
    timer?.task();
  }
}
