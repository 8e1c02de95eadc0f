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
import { errorCode, toStoreError } from "./sqlite-errors.js";
import { StoreError } from "./store.js";
import type { Queries } from "./tables.js";

const MAX_STATEMENTS = 300;
const MAX_RETRY_PAUSE_MS = 4;

export interface DriverOptions {
  label: string;
  /** How long a caller may wait in all, behind this process's work and for another's lock. */
  patienceMs: number;
}

/** Kysely's own driver would begin without the write lock, wait for locks on the event loop, and prepare every time. */
export function sqliteQueries(handle: BetterSqlite.Database, options: DriverOptions): Queries {
  return new Kysely({
    dialect: {
      createDriver: () => new TurnTakingDriver(handle, options),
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
    const { handle, options } = this.driver;
    while (!this.ended) {
      try {
        const statement = this.driver.prepare(query.sql);
        if (statement.reader) return { rows: statement.all(query.parameters) as Row[] };
        return { rows: [], numAffectedRows: BigInt(statement.run(query.parameters).changes) };
      } catch (error) {
        const mayRetry = errorCode(error).startsWith("SQLITE_BUSY") && !handle.inTransaction;
        if (mayRetry && performance.now() < this.deadline) await sleep(1 + Math.random() * MAX_RETRY_PAUSE_MS);
        else this.ended = toStoreError(options.label, error);
      }
    }
    throw this.ended;
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }
}

class TurnTakingDriver implements Driver {
  private readonly statements = new Map<string, BetterSqlite.Statement<[readonly unknown[]]>>();
  private readonly waiting = new Set<() => void>();
  private taken = false;

  constructor(
    readonly handle: BetterSqlite.Database,
    readonly options: DriverOptions,
  ) {}

  /** The handle comes open, and its owner closes it. */
  async init(): Promise<void> {}
  async destroy(): Promise<void> {}

  prepare(sql: string): BetterSqlite.Statement<[readonly unknown[]]> {
    const known = this.statements.get(sql);
    if (known) return known;
    if (this.statements.size >= MAX_STATEMENTS) this.statements.clear();
    // Statements that are written out number their variables, as PostgreSQL needs.
    const statement = this.handle.prepare<[readonly unknown[]]>(sql.replace(/\$\d+/g, "?"));
    this.statements.set(sql, statement);
    return statement;
  }

  async acquireConnection(): Promise<Turn> {
    const deadline = performance.now() + this.options.patienceMs;
    if (this.taken) await this.waitInLine();
    this.taken = true;
    return new Turn(this, deadline);
  }

  async releaseConnection(turn: Turn): Promise<void> {
    turn.ended ??= OVER;
    const [next] = this.waiting;
    if (next) next();
    else this.taken = false;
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

  private waitInLine(): Promise<void> {
    const { label, patienceMs } = this.options;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiting.delete(proceed);
        reject(new StoreError(`${label} is busy: the work before this has taken over ${patienceMs} ms.`));
      }, patienceMs);
      const proceed = (): void => {
        clearTimeout(timer);
        this.waiting.delete(proceed);
        resolve();
      };
      this.waiting.add(proceed);
    });
  }
}

const OVER = new StoreError("The transaction is over. Await all of its work inside it.");
