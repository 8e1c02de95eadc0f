import { StoreError } from "../store.js";

export interface TurnOptions {
  label: string;
  /** How long a caller may wait in all, behind this process's work and for another's lock. */
  patienceMs: number;
}

export function tooBusy({ label, patienceMs }: TurnOptions): StoreError {
  return new StoreError(`${label} is busy: the work before this has taken over ${patienceMs} ms.`);
}

/** Lets callers have their turn in the order in which they ask. Those who share one have it together. */
export class Turns {
  private readonly waiting = new Set<{ isShared: boolean; proceed(): void }>();
  private holders = 0;
  private isShared = false;

  constructor(readonly options: TurnOptions) {}

  /** Throws a `StoreError` when its patience ends. Otherwise, `release` must follow. */
  take({ isShared = false } = {}): Promise<void> {
    if (this.waiting.size === 0 && this.admit(isShared)) return Promise.resolve();
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiting.delete(caller);
        reject(tooBusy(this.options));
      }, this.options.patienceMs);
      const proceed = (): void => {
        clearTimeout(timer);
        resolve();
      };
      const caller = { isShared, proceed };
      this.waiting.add(caller);
    });
  }

  release(): void {
    this.holders--;
    for (const caller of this.waiting) {
      if (!this.admit(caller.isShared)) return;
      this.waiting.delete(caller);
      caller.proceed();
    }
  }

  private admit(isShared: boolean): boolean {
    if (this.holders > 0 && !(isShared && this.isShared)) return false;
    this.holders++;
    this.isShared = isShared;
    return true;
  }
}
