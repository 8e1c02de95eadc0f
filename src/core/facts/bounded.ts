/** Sets a key as the newest, and forgets the oldest once there are more than `max`. */
export function remember<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, max: number): Value {
  map.delete(key);
  return rememberNew(map, key, value, max);
}

/** Like `remember`, for a key that the map is known to lack. */
export function rememberNew<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, max: number): Value {
  map.set(key, value);
  if (map.size > max) {
    const keep = keptAfterOverflow(max);
    for (const oldest of map.keys()) {
      if (map.size <= keep) break;
      map.delete(oldest);
    }
  }
  return value;
}

/** Finding the oldest key walks over every deleted one, so a full table makes room for many at once. */
export function keptAfterOverflow(max: number): number {
  return max - (max >> 4);
}

/** Appends to a window that keeps its newest `max` entries, also after `max` has changed. */
export function slide<Entry>(window: Entry[], entry: Entry, max: number): void {
  window.push(entry);
  if (window.length === max + 1) window.shift();
  else if (window.length > max) window.splice(0, window.length - max);
}

/** A long window that every call slides. The newest entry takes the oldest one's place, so no other has to move. */
export interface Ring<Entry> {
  entries: Entry[];
  oldest: number;
}

export function ringOf<Entry>(entries: Entry[] = []): Ring<Entry> {
  return { entries, oldest: 0 };
}

export function turn<Entry>(ring: Ring<Entry>, entry: Entry, max: number): void {
  if (ring.entries.length === max) {
    ring.entries[ring.oldest] = entry;
    ring.oldest = (ring.oldest + 1) % max;
    return;
  }
  if (ring.oldest > 0) Object.assign(ring, ringOf(oldestFirst(ring)));
  slide(ring.entries, entry, max);
}

export function oldestFirst<Entry>({ entries, oldest }: Ring<Entry>): Entry[] {
  return entries.slice(oldest).concat(entries.slice(0, oldest));
}
