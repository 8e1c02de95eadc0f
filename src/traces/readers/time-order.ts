import { withRunsInOrder } from "../../core/engine/event-order.js";
import { sizeOf } from "../../core/engine/timeline.js";
import type { AnyEvent } from "../../core/events/event.js";
import { remember } from "../../core/facts/bounded.js";
import type { FileConsumer } from "./consumer.js";
import type { Place } from "./format.js";

// Every door judges a run's events in the order of their times, so that is the order in which a file must give them.

const WINDOW_CHARS = 16_000_000;
const MAX_RUNS = 100_000;

/** For events that were logged as they came, perhaps by several writers: sorts each run, within a window of the file. */
export function sortedByTime(consumer: FileConsumer): FileConsumer {
  let held: { event: AnyEvent; place: Place; chars: number }[] = [];
  let chars = 0;
  const release = (keptChars: number): void => {
    const sorted = withRunsInOrder(held, ({ event }) => event);
    held = [];
    for (const item of sorted) {
      if (chars <= keptChars) held.push(item);
      else {
        chars -= item.chars;
        consumer.event(item.event, item.place);
      }
    }
  };
  return {
    event(event, place) {
      const size = sizeOf(event);
      held.push({ event, place, chars: size });
      chars += size;
      if (chars > WINDOW_CHARS) release(WINDOW_CHARS / 2);
    },
    close() {
      release(0);
      consumer.close();
    },
  };
}

/** For a conversation, whose order is surer than its clock: no event gets an earlier time than the one before it. */
export function withRisingTimes(consumer: FileConsumer): FileConsumer {
  const earliestNext = new Map<string | undefined, number>();
  return {
    event(event, place) {
      if (event.time !== undefined) {
        event.time = Math.max(event.time, earliestNext.get(event.run) ?? 0);
        remember(earliestNext, event.run, event.type === "run_end" ? event.time + 1 : event.time, MAX_RUNS);
      }
      consumer.event(event, place);
    },
    close: () => consumer.close(),
  };
}
