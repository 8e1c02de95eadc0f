// Exact (Clopper-Pearson) one-sided bounds. The normal approximation fails at the counts that matter here, such as 0.

const CONFIDENCE = 0.95;

/** The highest true rate that `hits` in `total` leaves plausible. */
export function upperBound(hits: number, total: number): number {
  if (hits >= total) return 1;
  let [low, high] = [hits / total, 1];
  while (high - low > 1e-9) {
    const middle = (low + high) / 2;
    if (showsRateBelow(hits, total, middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** The most hits in `total` that still show the true rate to be below `rate`. Undefined if even 0 hits do not. */
export function mostHitsAllowed(total: number, rate: number): number | undefined {
  const tooMany = firstThatHolds(0, total, (hits) => !showsRateBelow(hits, total, rate));
  return tooMany === 0 ? undefined : tooMany - 1;
}

/** The smallest sample in which `hits` show the true rate to be below `rate`. */
export function sampleNeeded(hits: number, rate: number): number {
  let enough = hits + 1;
  while (!showsRateBelow(hits, enough, rate)) enough *= 2;
  return firstThatHolds(hits + 1, enough, (total) => showsRateBelow(hits, total, rate));
}

/** Bisects for the first whole number at which `holds` is true. It is assumed to be true at `last`. */
export function firstThatHolds(first: number, last: number, holds: (value: number) => boolean): number {
  let [low, high] = [first, last];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

function showsRateBelow(hits: number, total: number, rate: number): boolean {
  // In logarithms, since the first terms underflow in a large sample.
  let logChance = total * Math.log1p(-rate);
  let chanceOfSoFew = 0;
  for (let count = 0; count <= hits; count++) {
    chanceOfSoFew += Math.exp(logChance);
    logChance += Math.log(((total - count) / (count + 1)) * (rate / (1 - rate)));
  }
  return chanceOfSoFew <= 1 - CONFIDENCE;
}
