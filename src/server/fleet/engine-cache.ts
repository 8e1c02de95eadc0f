import { getHeapStatistics } from "node:v8";
import type { Engine } from "../../core/engine/engine.js";
import type { AgentRecord } from "../store/records.js";

export interface CachedEngine {
  engine: Engine;
  /** The agent's record as it was saved with this engine. */
  record: AgentRecord;
  /** False until the transaction has committed. If it fails, the store never has this record. */
  isCommitted: boolean;
}

/** In memory, state takes some three times its characters. */
const HEAP_SHARE = 1 / 16;

/** The engines that were used last, within a bound on their memory. */
export class EngineCache {
  private readonly kept = new Map<string, { cached: CachedEngine; chars: number }>();
  private chars = 0;

  constructor(private readonly maxChars: number = getHeapStatistics().heap_size_limit * HEAP_SHARE) {}

  /** The engine leaves the cache, so one that a failed transaction has changed is never seen again. */
  take(name: string): CachedEngine | undefined {
    const found = this.kept.get(name);
    this.kept.delete(name);
    this.chars -= found?.chars ?? 0;
    return found?.cached;
  }

  put(cached: CachedEngine): void {
    const { name } = cached.record;
    const chars = weigh(cached);
    this.take(name);
    for (const oldest of this.chars + chars > this.maxChars ? this.kept.keys() : []) {
      this.take(oldest);
      if (this.chars + chars <= this.maxChars) break;
    }
    this.kept.set(name, { cached, chars });
    this.chars += chars;
  }
}

function weigh({ engine, record }: CachedEngine): number {
  return Math.max(engine.view.size(), record.tail.snapshotChars);
}
