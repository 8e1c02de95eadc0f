import { getHeapStatistics } from "node:v8";
import { sizeOf } from "../../core/engine/timeline.js";
import type { Page, PageQuery } from "./store.js";

// Sizes are as `sizeOf` gives them: characters, and a little for each value.

/** What a list in one answer may hold. */
export const MAX_PAGE_SIZE = 2_000_000;
/** What a replay or a report may hold. A character takes up to two bytes, and ingest may replay several runs at once. */
export const MAX_REPLAY_SIZE = Math.min(32_000_000, getHeapStatistics().heap_size_limit / 32);

export interface Taken<Item> {
  items: Item[];
  size: number;
  /** The source has further items. */
  truncated: boolean;
}

/** The first items of a source, until there are `limit` of them or they have reached `maxSize`. */
export async function take<Item>(source: AsyncIterable<Item>, limit: number, maxSize: number): Promise<Taken<Item>> {
  const items: Item[] = [];
  let size = 0;
  for await (const item of source) {
    if (items.length >= limit || size >= maxSize) return { items, size, truncated: true };
    items.push(item);
    size += sizeOf(item);
  }
  return { items, size, truncated: false };
}

/** Up to `limit` items of a list, over as many pages as their size calls for. */
export async function* acrossPages<Item>(
  limit: number,
  list: (page: PageQuery) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  for (let left = limit, cursor: string | undefined; left > 0; ) {
    const { items, next } = await list({ limit: left, cursor });
    yield* items;
    if (next === undefined) return;
    [left, cursor] = [left - items.length, next];
  }
}

/** As `take`, from a list that comes in pages. */
export function takeFromPages<Item>(
  limit: number,
  maxSize: number,
  list: (page: PageQuery) => Promise<Page<Item>>,
): Promise<Taken<Item>> {
  return take(acrossPages(limit + 1, list), limit, maxSize);
}
