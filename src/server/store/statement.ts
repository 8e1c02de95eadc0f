import { CompiledQuery } from "kysely";
import { batches, toText } from "./rows/columns.js";
import type { Queries, Tables } from "./tables.js";

/**
 * Runs SQL that is written out. The statements of ingest use it, because Kysely's query builder measured 20% to 30%
 * more CPU for small batches. The variables are `$1`, `$2` and so on, each once and in order. Never put a value in the text.
 */
export async function runStatement<Row>(queries: Queries, text: string, values: unknown[]): Promise<Row[]> {
  return (await queries.executeQuery<Row>(CompiledQuery.raw(text, values))).rows;
}

/** Which column of an agent's rows is the key, and the SQL for the value that is wanted of a row. */
interface Lookup {
  table: keyof Tables;
  key: string;
  value: string;
}

/**
 * Gives the value for each of the keys that the agent has. Each key is a subquery, which must use the whole of the
 * unique index. Given `key in (...)`, PostgreSQL may read all of the agent's rows instead.
 */
export async function lookUp(
  queries: Queries,
  { table, key, value }: Lookup,
  agent: string,
  keys: readonly string[],
): Promise<Map<string, string>> {
  const keyOfColumn = new Map(keys.map((each) => [toText(each), each]));
  const answers = [...batches([...keyOfColumn.keys()])].map((batch) => {
    const text = `select * from (
      select column1 as key, (select ${value} from ${table} where agent = $1 and ${key} = column1) as value
      from (values ${batch.map((_, index) => `($${index + 2})`)}) as keys
    ) as found where value is not null`;
    return runStatement<{ key: string; value: string }>(queries, text, [toText(agent), ...batch]);
  });
  const rows = (await Promise.all(answers)).flat();
  return new Map(rows.map((row) => [keyOfColumn.get(row.key) as string, row.value]));
}
