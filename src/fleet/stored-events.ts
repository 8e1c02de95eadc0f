import type { AnyEvent } from "../events/event.js";
import type { Entry, Sequenced } from "../store/records.js";
import type { Store } from "../store/store.js";

const PAGE = 500;

/** A stored event was validated when it came, so only its time needs turning back. */
export function eventOf({ data, type, time }: Entry): AnyEvent {
  return { ...data, type, time };
}

/** A run's entries in order, a page at a time, letting other requests in between. */
export async function* entriesOfRun(store: Store, agent: string, run: string): AsyncGenerator<Sequenced<Entry>> {
  for (let after: number | undefined, more = true; more; ) {
    const entries = await store.listEntries({ agent, run, after, limit: PAGE, keep: "oldest" });
    yield* entries;
    after = entries.at(-1)?.seq;
    more = entries.length === PAGE;
    await new Promise((resolve) => setImmediate(resolve));
  }
}
