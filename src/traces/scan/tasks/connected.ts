/** Groups the items that share a key, directly or through other items. Groups and their items keep the given order. */
export function connectedGroups<Item, Key>(items: readonly Item[], keysOf: (item: Item) => Iterable<Key>): Item[][] {
  // Each index leads to an earlier one of its group, and the group's first leads to itself.
  const links = items.map((_, index) => index);
  const firstOf = (index: number): number => {
    let first = index;
    while (links[first] !== first) first = links[first] ?? first;
    links[index] = first;
    return first;
  };
  const holders = new Map<Key, number>();
  for (const [index, item] of items.entries()) {
    for (const key of keysOf(item)) {
      const [one, other] = [firstOf(index), firstOf(holders.get(key) ?? index)];
      links[Math.max(one, other)] = Math.min(one, other);
      holders.set(key, index);
    }
  }
  const groups = new Map<number, Item[]>();
  for (const [index, item] of items.entries()) {
    const group = groups.get(firstOf(index)) ?? [];
    group.push(item);
    groups.set(firstOf(index), group);
  }
  return [...groups.values()];
}
