import type BetterSqlite from "better-sqlite3";

export type Prepare = (sql: string) => BetterSqlite.Statement<[readonly unknown[]]>;

/** Prepares each statement once. */
export function preparing(handle: BetterSqlite.Database): Prepare {
  const MAX_STATEMENTS = 300;
  const statements = new Map<string, ReturnType<Prepare>>();
  return (sql) => {
    const known = statements.get(sql);
    if (known) return known;
    if (statements.size >= MAX_STATEMENTS) statements.clear();
    // Statements that are written out number their variables, as PostgreSQL needs.
    const statement = handle.prepare<[readonly unknown[]]>(sql.replace(/\$\d+/g, "?"));
    statements.set(sql, statement);
    return statement;
  };
}
