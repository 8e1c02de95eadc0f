import type { Socket } from "node:net";
import type { CompiledQuery, DatabaseConnection, QueryResult } from "kysely";
import pg from "pg";
import { StoreError } from "../store.js";
import { type Connections, cut } from "./postgres-connections.js";
import { isConflict, isRefusal, toPostgresError } from "./postgres-errors.js";
import { statementName } from "./postgres-statements.js";

/** Statements that may be on their way unanswered. It bounds what a long transaction holds in memory. */
const MAX_IN_FLIGHT = 16;
const NEEDS_NO_ANSWER = /^(insert |update |select pg_advisory_xact_lock\()(?!.* returning )/s;

/**
 * One caller's time with a connection: a statement, or a transaction. In a transaction, a statement whose answer nobody
 * needs is sent without waiting for it, so a batch costs a round trip for each read and one for all the rest.
 */
export class Session implements DatabaseConnection {
  /** The first failure. After it, nothing more is sent. */
  private failure?: StoreError;
  private begun?: Promise<unknown>;
  private inFlight = 0;
  private watchdog?: NodeJS.Timeout;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly connections: Connections,
  ) {
    client.on("error", this.fail);
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    // Had the "begin" failed, a change sent behind it would commit by itself.
    if (!sql.startsWith("select")) await this.begun;
    if (this.failure) throw this.failure;
    const answer = this.send(sql, parameters as unknown[]);
    if (this.begun && this.inFlight < MAX_IN_FLIGHT && NEEDS_NO_ANSWER.test(sql)) return { rows: [] };
    const result = await answer;
    if (this.failure || !result) throw this.failure;
    return { rows: result.rows, numAffectedRows: BigInt(result.rowCount ?? 0) };
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  begin(statement: string): void {
    this.begun = this.send(statement);
  }

  async commit(): Promise<void> {
    if (this.failure) throw this.failure;
    const result = await this.send("commit");
    if (result?.command === "COMMIT") {
      this.begun = undefined;
      return;
    }
    if (result || isRefusal(this.failure)) throw this.failure;
    const doubt = "was lost during a commit, so either all of that transaction was kept or none of it";
    throw new StoreError(`${this.connections.label} ${doubt}.`, { cause: this.failure });
  }

  /** Undoes a transaction that has not committed, and gives the connection back. */
  async end(): Promise<void> {
    if (this.begun && this.isSound) await this.send("rollback");
    // After any other failure, a new connection is the surer one: the server may have become a standby.
    const isSound = this.isSound && this.client.getTransactionStatus() === "I";
    this.failure = OVER;
    if (!isSound) cut(this.client);
    this.client.off("error", this.fail).release(!isSound);
  }

  private get isSound(): boolean {
    return !this.failure || isConflict(this.failure);
  }

  private readonly fail = (error: unknown): undefined => {
    this.failure ??= toPostgresError(this.connections.label, error);
  };

  /** Gives undefined if it failed. */
  private async send(text: string, values: unknown[] = []): Promise<pg.QueryResult | undefined> {
    if (this.inFlight++ === 0) this.watch();
    this.gather();
    const result = await new Promise<pg.QueryResult | undefined>((resolve) => {
      // Given a config instead, the client would copy it by its descriptors, which takes longer than sending it.
      const query = new pg.Query(text, values, (error, answer) => resolve(error ? this.fail(error) : answer));
      this.client.query(Object.assign(query, { name: statementName(this.client, text) }));
    });
    if (--this.inFlight === 0) {
      clearTimeout(this.watchdog);
      this.watchdog = undefined;
    }
    return result;
  }

  /** Statements that are sent without a wait between them go out in one write. */
  private gather(): void {
    const { stream } = this.client.connection;
    if (stream.writableCorked > 0) return;
    stream.cork();
    process.nextTick(() => stream.uncork());
  }

  /** A server that is frozen or cut off sends no error, so silence has to be looked into. */
  private watch(): void {
    const { client, connections } = this;
    const socket = client.connection.stream as Socket;
    const { bytesRead } = socket;
    const watchdog = setTimeout(async () => {
      // Bytes that are still being sent or received are a sign of life too.
      const isAlive = socket.bytesRead > bytesRead || (await connections.isAtWork(client));
      // If it was this process that stood still, the answer is waiting to be read.
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (this.watchdog !== watchdog) return;
      if (isAlive || socket.bytesRead > bytesRead) return this.watch();
      this.fail(new StoreError(`${connections.label} cannot be reached: it has stopped answering.`));
      cut(client);
    }, connections.patience.waitMs / 2);
    this.watchdog = watchdog;
  }
}

const OVER = new StoreError("The transaction is over. Await all of its work inside it.");
