/** Sets a key as the newest, and forgets the oldest once there are more than `max`. */
export function remember<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, max: number): Value {
  map.delete(key);
  map.set(key, value);
  if (map.size > max) {
    // Finding the oldest key walks over every deleted one, so make room for many at once.
    const keep = max - (max >> 4);
    for (const oldest of map.keys()) {
      if (map.size <= keep) break;
      map.delete(oldest);
    }
  }
  return value;
}

/** Appends to a window that keeps its newest `max` entries, also after `max` has changed. */
export function slide<Entry>(window: Entry[], entry: Entry, max: number): void {
  window.push(entry);
  if (window.length === max + 1) window.shift();
  else if (window.length > max) window.splice(0, window.length - max);
}
