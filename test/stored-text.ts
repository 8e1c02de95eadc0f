import Database from "better-sqlite3";

/** Every row of every table of a SQLite store, as one text to search. */
export function storedText(path: string): string {
  const database = new Database(path, { readonly: true });
  try {
    const tables = database.prepare("select name from sqlite_master where type = 'table'").pluck().all();
    return JSON.stringify(tables.map((table) => database.prepare(`select * from "${table}"`).all()));
  } finally {
    database.close();
  }
}
