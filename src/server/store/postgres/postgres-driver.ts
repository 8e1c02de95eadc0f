import {
  type DataTypeNode,
  type Driver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
} from "kysely";
import type pg from "pg";
import type { Queries } from "../tables.js";
import type { Connections } from "./postgres-connections.js";
import { Session } from "./postgres-session.js";

/** Kysely's own driver would prepare nothing, wait for every answer, and take a commit that rolled back for a success. */
export function postgresQueries(connections: Connections, pool: pg.Pool): Queries {
  const driver: Driver = {
    // The pool comes open, and its owner closes it.
    init: async () => {},
    destroy: async () => {},
    acquireConnection: async () => new Session(await connections.take(pool), connections),
    beginTransaction: async (session: Session, { isolationLevel, accessMode = "" }) =>
      session.begin(`begin isolation level ${isolationLevel ?? "read committed"} ${accessMode}`),
    commitTransaction: (session: Session) => session.commit(),
    // A session undoes at its end whatever has not committed.
    rollbackTransaction: async () => {},
    releaseConnection: (session: Session) => session.end(),
  };
  return new Kysely({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new SameTypesCompiler(),
      createIntrospector: (queries) => new PostgresIntrospector(queries),
    },
  });
}

/** Columns hold and order what SQLite's do: text goes by its bytes whatever the locale, and integers have 64 bits. */
const SAME_TYPES: Record<string, string> = { text: 'text collate "C"', integer: "bigint" };

class SameTypesCompiler extends PostgresQueryCompiler {
  protected override visitDataType({ dataType }: DataTypeNode): void {
    this.append(SAME_TYPES[dataType] ?? dataType);
  }
}
