import { setTimeout as sleep } from "node:timers/promises";
import type BetterSqlite from "better-sqlite3";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { errorCode, TRANSACTION_OVER } from "../driver-errors.js";
import { FairLock } from "../fair-lock.js";
import type { StoreError } from "../store.js";
import type { Queries } from "../tables.js";
import { toStoreError } from "./sqlite-errors.js";

const MAX_RETRY_PAUSE_MS = 4;
const MAX_PREPARED = 500;

export interface DriverOptions {
  label: string;
  /** How long a caller may wait in all, behind this process's other work and for another process's lock. */
  waitMs: number;
}

/**
 * Kysely's own driver begins without the write lock, blocks the event loop while it waits for one, queues callers
 * with no time limit, and carries on after a failed statement. The caller opens and closes the handle.
 */
export function sqliteQueries(handle: BetterSqlite.Database, options: DriverOptions): Queries {
  return new Kysely({
    dialect: {
      createDriver: () => new SqliteDriver(handle, options),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (queries) => new SqliteIntrospector(queries),
    },
  });
}

/** One caller's use of the handle, for a statement or for a transaction. */
class Session implements DatabaseConnection {
  /** Once it is set, nothing more runs: SQLite may have rolled back, and later statements would commit by themselves. */
  failure?: StoreError;

  constructor(
    private readonly driver: SqliteDriver,
    private readonly deadline: number,
    readonly release: () => void,
  ) {}

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const { handle, options } = this.driver;
    while (!this.failure) {
      try {
        const statement = this.driver.prepare(sql);
        if (statement.reader) return { rows: statement.all(parameters) as Row[] };
        return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
      } catch (error) {
        const mayRetry = errorCode(error).startsWith("SQLITE_BUSY") && !handle.inTransaction;
        if (mayRetry && performance.now() < this.deadline) await sleep(1 + Math.random() * MAX_RETRY_PAUSE_MS);
        else this.failure = toStoreError(options.label, error);
      }
    }
    throw this.failure;
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }
}

class SqliteDriver implements Driver {
  private readonly lock: FairLock;
  private readonly prepared = new Map<string, BetterSqlite.Statement>();

  constructor(
    readonly handle: BetterSqlite.Database,
    readonly options: DriverOptions,
  ) {
    this.lock = new FairLock(options.label, options.waitMs);
  }

  async init(): Promise<void> {}

  async destroy(): Promise<void> {}

  /** Statements are kept, because preparing them anew measured 10% more CPU for large batches, and 30% for small. */
  prepare(sql: string): BetterSqlite.Statement {
    if (this.prepared.size > MAX_PREPARED) this.prepared.clear();
    // Statements from `runStatement` number their variables, as PostgreSQL needs.
    const statement = this.prepared.get(sql) ?? this.handle.prepare(sql.replace(/\$\d+/g, "?"));
    this.prepared.set(sql, statement);
    return statement;
  }

  async acquireConnection(): Promise<Session> {
    const deadline = performance.now() + this.options.waitMs;
    return new Session(this, deadline, await this.lock.acquire(["handle"]));
  }

  async releaseConnection(session: Session): Promise<void> {
    session.failure ??= TRANSACTION_OVER;
    session.release();
  }

  async beginTransaction(session: Session): Promise<void> {
    this.rollBack();
    await session.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  async commitTransaction(session: Session): Promise<void> {
    await session.executeQuery(CompiledQuery.raw("commit")).finally(() => this.rollbackTransaction(session));
  }

  async rollbackTransaction(session: Session): Promise<void> {
    session.failure ??= TRANSACTION_OVER;
    this.rollBack();
  }

  private rollBack(): void {
    try {
      if (this.handle.inTransaction) this.handle.exec("rollback");
    } catch {
      // The caller needs the error that led to the rollback, not this one. The next transaction tries the rollback again.
    }
  }
}
