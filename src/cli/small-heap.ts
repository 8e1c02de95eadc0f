import { setFlagsFromString } from "node:v8";
import type { TraceConsumer } from "../readers/consumer.js";

/** A shorter read is over before its heap has grown. */
const EVENTS_OF_A_LONG_READ = 100_000;

/**
 * Has V8 keep its heap small once a read turns out long, for some speed. Left alone where memory is plenty, it lets the
 * heap grow to several times what is in use, and seldom compacts it.
 */
export function smallHeapForLongReads(): TraceConsumer {
  let events = 0;
  const event = (): void => {
    if (++events !== EVENTS_OF_A_LONG_READ) return;
    setFlagsFromString("--optimize-for-size");
    setFlagsFromString("--heap-growing-percent=15");
  };
  return { open: () => ({ event, close() {} }), problem() {}, warning() {} };
}
