import { CompiledQuery } from "kysely";
import { batches } from "./rows/columns.js";
import type { Queries } from "./tables.js";

/**
 * Runs SQL that is written out. The statements of ingest use it, because Kysely's query builder measured 20% to 30%
 * more CPU for small batches. The variables are `$1`, `$2` and so on, each once and in order. Never put a value in the text.
 */
export async function runStatement<Row>(queries: Queries, text: string, values: unknown[]): Promise<Row[]> {
  return (await queries.executeQuery<Row>(CompiledQuery.raw(text, values))).rows;
}

/** A list of `count` variables that follow `after` others: `variables(2, 2)` is `($3, $4)`. */
export function variables(count: number, after: number): string {
  return `(${Array.from({ length: count }, (_, index) => `$${after + index + 1}`).join(", ")})`;
}

/** Runs a select that ends in `in` for any number of values. Its only variable, `$1`, is the agent. */
export async function selectAnyOf<Row>(
  queries: Queries,
  select: string,
  agent: string,
  values: readonly string[],
): Promise<Row[]> {
  const answers = [...batches(values)].map((batch) =>
    runStatement<Row>(queries, `${select} ${variables(batch.length, 1)}`, [agent, ...batch]),
  );
  return (await Promise.all(answers)).flat();
}
