import { CompiledQuery } from "kysely";
import type { Queries } from "./tables.js";

/**
 * Runs SQL that is written out, for the statements of every batch: building one anew takes longer than running it.
 * Its variables are `$1`, `$2` and so on, each once and in order. No value may stand in the text.
 */
export async function runStatement<Row>(queries: Queries, text: string, values: unknown[]): Promise<Row[]> {
  return (await queries.executeQuery<Row>(CompiledQuery.raw(text, values))).rows;
}

/** `($3, $4)`, for a count of 2 after 2. */
export function variables(count: number, after: number): string {
  return `(${Array.from({ length: count }, (_, index) => `$${after + index + 1}`).join(", ")})`;
}

const MAX_GROUP = 256;
const SMALL_GROUP = 8;

/** Splits into groups that are small or whose sizes are powers of two, so that a few prepared statements serve all. */
export function* groups<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0, size = MAX_GROUP; start < rows.length; start += size) {
    const left = rows.length - start;
    while (size > left && size > SMALL_GROUP) size /= 2;
    yield rows.slice(start, start + size);
  }
}

/** `select` has the agent as its one variable, and ends in the `in` that the values follow. */
export async function selectAnyOf<Row>(
  queries: Queries,
  select: string,
  agent: string,
  values: readonly string[],
): Promise<Row[]> {
  const answers = [...groups(values)].map((group) => {
    const text = textOf(`${select} ${group.length}`, () => `${select} ${variables(group.length, 1)}`);
    return runStatement<Row>(queries, text, [agent, ...group]);
  });
  return (await Promise.all(answers)).flat();
}

const texts = new Map<string, string>();

/** Writes a statement's text once. The key must name all that the text depends on. */
export function textOf(key: string, write: () => string): string {
  const text = texts.get(key) ?? write();
  texts.set(key, text);
  return text;
}
