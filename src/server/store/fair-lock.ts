import { StoreError } from "./store.js";

/** Locks keys within this process. Callers that share a key get it in the order in which they asked. */
export class FairLock {
  /** For each key, resolves when everyone who has asked for it so far has released it. */
  private readonly queues = new Map<string, Promise<void>>();

  constructor(
    private readonly label: string,
    private readonly waitMs: number,
  ) {}

  /** Gives the function that releases the keys. Throws a `StoreError` if they are not free within `waitMs`. */
  async acquire(keys: readonly string[]): Promise<() => void> {
    const earlier = keys.flatMap((key) => this.queues.get(key) ?? []);
    let release = (): void => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    const queue = Promise.all([...earlier, released]).then(() => {
      for (const key of keys) if (this.queues.get(key) === queue) this.queues.delete(key);
    });
    for (const key of keys) this.queues.set(key, queue);

    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        release();
        reject(new StoreError(`${this.label} is busy: the work before this has taken over ${this.waitMs} ms.`));
      }, this.waitMs);
      void Promise.all(earlier).then(() => {
        clearTimeout(timer);
        resolve(release);
      });
    });
  }
}
