import { keptAfterOverflow } from "../../core/facts/bounded.js";
import { hashJson } from "../../core/facts/hash.js";

const BUCKETS = 4096;
const NONE = -1;

/**
 * Knows the same ids as the engine's table of recent events, in a tenth of the memory, which counts where one file has
 * many agents. Ids are numbered as they come. Each points to the one before it in its bucket, so none is ever deleted.
 */
export class RecentIds {
  private readonly newestInBucket = new Map<number, number>();
  /** Two rings, by number. */
  private readonly fingerprints: number[] = [];
  private readonly earlier: number[] = [];
  private oldest = 0;
  private count = 0;

  constructor(private readonly max: number) {}

  /** Remembers the id, unless it is known already. */
  isNew(id: string): boolean {
    const { fingerprints, earlier, max } = this;
    // The whole hash is too long for one number.
    const hash = hashJson(id);
    const bucket = Number.parseInt(hash.slice(0, 4), 36) % BUCKETS;
    const fingerprint = Number.parseInt(hash.slice(4), 36);
    const newest = this.newestInBucket.get(bucket) ?? NONE;
    for (let number = newest; number >= this.oldest; number = earlier[number % max] ?? NONE) {
      if (fingerprints[number % max] === fingerprint) return false;
    }
    fingerprints[this.count % max] = fingerprint;
    earlier[this.count % max] = newest;
    this.newestInBucket.set(bucket, this.count++);
    if (this.count - this.oldest > max) this.oldest = this.count - keptAfterOverflow(max);
    return true;
  }
}
