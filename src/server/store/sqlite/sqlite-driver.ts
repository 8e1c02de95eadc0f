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
import { StoreError } from "../store.js";
import type { Queries } from "../tables.js";
import { errorCode, toStoreError } from "./sqlite-errors.js";
import { type Prepare, preparing } from "./sqlite-statements.js";
import type { Turns } from "./sqlite-turns.js";

const MAX_RETRY_PAUSE_MS = 4;

/** Kysely's own driver would begin without the write lock, wait for locks on the event loop, and prepare every time. */
export function sqliteQueries(handle: BetterSqlite.Database, turns: Turns): Queries {
  return queriesThrough(new TurnTakingDriver(handle, turns));
}

export function queriesThrough(driver: Omit<Driver, "init" | "destroy">): Queries {
  return new Kysely({
    dialect: {
      // The handle comes open, and its owner closes it.
      createDriver: () => Object.assign(driver, { init: async () => {}, destroy: async () => {} }),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (queries) => new SqliteIntrospector(queries),
    },
  });
}

/** One caller's time with the handle: a statement, or a transaction. */
class Turn implements DatabaseConnection {
  /** Once set, nothing more runs: SQLite may have rolled back, and later statements would commit by themselves. */
  ended?: StoreError;

  constructor(
    private readonly driver: TurnTakingDriver,
    private readonly deadline: number,
  ) {}

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    const { handle, turns } = this.driver;
    while (!this.ended) {
      try {
        const statement = this.driver.prepare(query.sql);
        if (statement.reader) return { rows: statement.all(query.parameters) as Row[] };
        return { rows: [], numAffectedRows: BigInt(statement.run(query.parameters).changes) };
      } catch (error) {
        const mayRetry = errorCode(error).startsWith("SQLITE_BUSY") && !handle.inTransaction;
        if (mayRetry && performance.now() < this.deadline) await sleep(1 + Math.random() * MAX_RETRY_PAUSE_MS);
        else this.ended = toStoreError(turns.options.label, error);
      }
    }
    throw this.ended;
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }
}

class TurnTakingDriver {
  readonly prepare: Prepare;

  constructor(
    readonly handle: BetterSqlite.Database,
    readonly turns: Turns,
  ) {
    this.prepare = preparing(handle);
  }

  async acquireConnection(): Promise<Turn> {
    const deadline = performance.now() + this.turns.options.patienceMs;
    await this.turns.take();
    return new Turn(this, deadline);
  }

  async releaseConnection(turn: Turn): Promise<void> {
    turn.ended ??= OVER;
    this.turns.release();
  }

  async beginTransaction(turn: Turn): Promise<void> {
    this.rollBack();
    await turn.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  async commitTransaction(turn: Turn): Promise<void> {
    try {
      await turn.executeQuery(CompiledQuery.raw("commit"));
    } finally {
      await this.rollbackTransaction(turn);
    }
  }

  async rollbackTransaction(turn: Turn): Promise<void> {
    turn.ended ??= OVER;
    this.rollBack();
  }

  private rollBack(): void {
    try {
      if (this.handle.inTransaction) this.handle.exec("rollback");
    } catch {
      // The error that led here is the one to tell. The next transaction tries again, and fails if it must.
    }
  }
}

export const OVER = new StoreError("The transaction is over. Await all of its work inside it.");
