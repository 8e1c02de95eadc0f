export type Row = Record<string, unknown>;

/** A backup holds about this much in memory at once, unless one row is larger. */
export const PAGE_CHARS = 2 ** 20;
export const PAGE_ROWS = 256;

export function charsIn(row: Row): number {
  return Object.values(row).reduce<number>((sum, value) => sum + (typeof value === "string" ? value.length : 8), 0);
}

export function* inPages<Item>(rows: Iterable<Item>, sizeOf: (row: Item) => number): Generator<Item[]> {
  let page: Item[] = [];
  let chars = 0;
  for (const row of rows) {
    chars += sizeOf(row);
    if (page.push(row) < PAGE_ROWS && chars < PAGE_CHARS) continue;
    yield page;
    [page, chars] = [[], 0];
  }
  if (page.length > 0) yield page;
}
