import { StoreError } from "./store.js";

/** Runs work that shares a key one at a time, in the order in which it was asked for. */
export class WorkQueue {
  /** For each key, resolves when all the work asked for so far has ended. */
  private readonly ends = new Map<string, Promise<unknown>>();

  constructor(
    private readonly label: string,
    private readonly waitMs: number,
  ) {}

  /** Work that cannot start within `waitMs` never runs, and fails with a `StoreError`. */
  run<Result>(keys: readonly string[], work: () => Promise<Result>): Promise<Result> {
    const earlier = Promise.all(keys.map((key) => this.ends.get(key)));
    const result = this.waitFor(earlier).then(work);
    const end = Promise.allSettled([earlier, result]).then(() => {
      for (const key of keys) if (this.ends.get(key) === end) this.ends.delete(key);
    });
    for (const key of keys) this.ends.set(key, end);
    return result;
  }

  private waitFor(earlier: Promise<unknown>): Promise<void> {
    return new Promise((resolve, reject) => {
      const message = `${this.label} is busy: the work before this has taken over ${this.waitMs} ms.`;
      const timer = setTimeout(() => reject(new StoreError(message)), this.waitMs);
      void earlier.then(() => resolve(clearTimeout(timer)));
    });
  }
}
