import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import type { TraceConsumer } from "../traces/readers/consumer.js";

const EVENTS_BETWEEN_LOOKS = 500;
/** Node 20's limit. Node 24 would go on to four times as much, for little speed. */
const MAX_YOUNG_BYTES = 32 * 2 ** 20;

/**
 * Has V8 keep its heap small once a read has filled the young generation. Left alone where memory is plenty, it lets
 * the heap grow to several times what is in use.
 */
export function smallHeapForLongReads(): TraceConsumer {
  let events = 0;
  let isHeld = false;
  const event = (): void => {
    if (isHeld || ++events % EVENTS_BETWEEN_LOOKS !== 0 || youngBytes() < MAX_YOUNG_BYTES) return;
    isHeld = true;
    setFlagsFromString("--semi-space-growth-factor=1");
    setFlagsFromString("--heap-growing-percent=30");
  };
  return { open: () => ({ event, close() {} }), problem() {}, warning() {} };
}

function youngBytes(): number {
  return getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space")?.space_size ?? 0;
}
