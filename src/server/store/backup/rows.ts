export type Row = Record<string, unknown>;

/** About so much is in memory at once, unless one row is larger. */
export const PORTION_CHARS = 2 ** 20;
export const PORTION_ROWS = 256;

export function charsIn(row: Row): number {
  return Object.values(row).reduce<number>((sum, value) => sum + (typeof value === "string" ? value.length : 8), 0);
}

export function* portions(rows: Iterable<Row>): Generator<Row[]> {
  let portion: Row[] = [];
  let chars = 0;
  for (const row of rows) {
    chars += charsIn(row);
    if (portion.push(row) < PORTION_ROWS && chars < PORTION_CHARS) continue;
    yield portion;
    [portion, chars] = [[], 0];
  }
  if (portion.length > 0) yield portion;
}
