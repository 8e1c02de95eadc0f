/** The limit for each connection. The server keeps a plan for each statement, many times the size of its text. */
const MAX_PREPARED_CHARS = 200_000;
/** Longer ones are lists of rows, which seldom come twice at one length. */
const MAX_STATEMENT_CHARS = 10_000;

const prepared = new WeakMap<object, { names: Map<string, string>; chars: number }>();

/**
 * The name under which the connection keeps a statement prepared, or undefined if it has no room. Planning every
 * statement anew measured 15% more CPU for small batches.
 */
export function statementName(connection: object, sql: string): string | undefined {
  if (sql.length > MAX_STATEMENT_CHARS || !/^(select|insert|update|delete|with) /.test(sql)) return undefined;
  const kept = prepared.get(connection) ?? { names: new Map<string, string>(), chars: 0 };
  prepared.set(connection, kept);
  if (!kept.names.has(sql) && kept.chars + sql.length <= MAX_PREPARED_CHARS) {
    kept.names.set(sql, `telltale_${kept.names.size}`);
    kept.chars += sql.length;
  }
  return kept.names.get(sql);
}
