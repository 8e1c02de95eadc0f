/** A part of a list that repeats, and is shown once. */
export interface Stretch<Item> {
  /** The first round. */
  shown: Item[];
  /** The further rounds, each as long as `shown`. */
  folded: Item[];
}

const MAX_PERIOD = 20;
/** Folding a single item would save no row. */
const MIN_FOLDED = 2;

/** Splits a list at its repeats, such as A A A and A B A B. An item without a key never repeats. */
export function foldRepeats<Item extends { key?: string }>(items: readonly Item[]): Stretch<Item>[] {
  const stretches: Stretch<Item>[] = [];
  for (let start = 0; start < items.length; ) {
    let best = { period: 1, folded: 0 };
    for (let period = 1; period <= MAX_PERIOD; period++) {
      let alike = 0;
      while (
        items[start + alike]?.key !== undefined &&
        items[start + alike]?.key === items[start + period + alike]?.key
      )
        alike++;
      const folded = alike - (alike % period);
      if (folded >= MIN_FOLDED && folded > best.folded) best = { period, folded };
    }
    const middle = start + best.period;
    stretches.push({ shown: items.slice(start, middle), folded: items.slice(middle, middle + best.folded) });
    start = middle + best.folded;
  }
  return stretches;
}
