import type { Settings } from "../../core/config/settings.js";
import { DEFAULT_LIMITS } from "../../core/events/limits.js";

/** An open run takes about a quarter of this. The rest is for saving it, and for the program that it is part of. */
const HEAP_BYTES_PER_RUN = 32_000;

/** Lowers the default limit of open runs to what the heap can hold, so that runs which never end cannot fill it. */
export function withinHeap(settings: Settings): Settings {
  const { limits } = settings;
  // Asked for in this way, Node's module is not loaded by an import, which other runtimes would refuse.
  const heapBytes = globalThis.process?.getBuiltinModule?.("node:v8").getHeapStatistics().heap_size_limit ?? Infinity;
  const maxOpenRuns = Math.min(limits.maxOpenRuns, Math.floor(heapBytes / HEAP_BYTES_PER_RUN));
  return limits.maxOpenRuns === DEFAULT_LIMITS.maxOpenRuns
    ? { ...settings, limits: { ...limits, maxOpenRuns } }
    : settings;
}
