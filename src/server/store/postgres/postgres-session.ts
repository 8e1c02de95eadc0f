import type { Socket } from "node:net";
import type { CompiledQuery, DatabaseConnection, QueryResult } from "kysely";
import type pg from "pg";
import { TRANSACTION_OVER } from "../driver-errors.js";
import { StoreError } from "../store.js";
import { type Connections, destroySocket } from "./postgres-connections.js";
import { isConflict, isRefusal, toPostgresError } from "./postgres-errors.js";
import { statementName } from "./postgres-statements.js";

/** How many statements may be unanswered at once, which bounds what a long transaction holds in memory. */
const MAX_IN_FLIGHT = 16;
const NEEDS_NO_ANSWER = /^(insert |update |delete from slice|select pg_advisory_xact_lock\()(?!.* returning )/s;

/**
 * One caller's use of a connection, for a statement or for a transaction. In a transaction, statements whose answer
 * nobody needs are pipelined: they are sent without waiting, and a failure among them fails the commit. Waiting for
 * each answer measured 20% more CPU for ingest, even with the database on the same machine.
 */
export class Session implements DatabaseConnection {
  /** The first failure. After it, nothing more is sent. */
  private failure?: StoreError;
  private begun?: Promise<unknown>;
  private inFlight = 0;
  private watchdog?: NodeJS.Timeout;
  /** Set behind a pooler. There, settings last for one transaction, and no statement is kept prepared. */
  private readonly preamble?: string;
  private processId?: number;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly connections: Connections,
  ) {
    client.on("error", this.fail);
    this.preamble = connections.preambleOf(client);
    this.processId = connections.processIdOf(client);
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.preamble && !this.begun && !this.failure) return this.executeAlone(sql, parameters as unknown[]);
    // A write waits for the answer to BEGIN, because it would commit by itself if that had failed.
    if (!sql.startsWith("select")) await this.begun;
    if (this.failure) throw this.failure;
    const answer = this.send(sql, parameters as unknown[]);
    if (this.begun && this.inFlight < MAX_IN_FLIGHT && NEEDS_NO_ANSWER.test(sql)) return { rows: [] };
    return this.resultOf(await answer);
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  begin(statement: string): void {
    if (this.preamble === undefined) this.begun = this.send(statement);
    else {
      // The driver gives a result for each statement of such a text.
      this.begun = this.send(`${statement}; ${this.preamble}`).then((results) => {
        this.processId = [results].flat().at(-1)?.rows[0].pid;
      });
    }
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
    if (this.begun && this.isReusable) await this.send("rollback");
    // Any failure but a conflict ends the connection, because the server may have become a standby.
    const isReusable = this.isReusable && this.client.getTransactionStatus() === "I";
    this.failure = TRANSACTION_OVER;
    if (!isReusable) destroySocket(this.client);
    this.client.off("error", this.fail).release(!isReusable);
  }

  /** A statement and its commit leave together, so that a replica that freezes holds no lock. */
  private async executeAlone<Row>(sql: string, parameters: unknown[]): Promise<QueryResult<Row>> {
    this.begin("begin isolation level read committed");
    if (!sql.startsWith("select")) await this.begun;
    if (this.failure) throw this.failure;
    const [result] = await Promise.all([this.send(sql, parameters), this.send("commit")]);
    this.begun = undefined;
    return this.resultOf(result);
  }

  private resultOf<Row>(result: pg.QueryResult | undefined): QueryResult<Row> {
    if (this.failure || !result) throw this.failure;
    return { rows: result.rows, numAffectedRows: BigInt(result.rowCount ?? 0) };
  }

  private get isReusable(): boolean {
    return !this.failure || isConflict(this.failure);
  }

  private readonly fail = (error: unknown): undefined => {
    this.failure ??= toPostgresError(this.connections.label, error);
  };

  /** Never throws: if the statement fails, it sets `failure` and gives undefined. */
  private async send(text: string, values: unknown[] = []): Promise<pg.QueryResult | undefined> {
    if (this.inFlight++ === 0) this.watchForSilence();
    this.corkUntilNextTick();
    const name = this.preamble ? undefined : statementName(this.client, text);
    const result = await this.client.query({ text, values, name }).catch(this.fail);
    if (--this.inFlight === 0) {
      clearTimeout(this.watchdog);
      this.watchdog = undefined;
    }
    return result;
  }

  /** Lets pipelined statements leave in one write to the socket. */
  private corkUntilNextTick(): void {
    const { stream } = this.client.connection;
    if (stream.writableCorked > 0) return;
    stream.cork();
    process.nextTick(() => stream.uncork());
  }

  /** A server that is frozen or cut off sends no error, so a long silence is checked on another connection. */
  private watchForSilence(): void {
    const { client, connections } = this;
    const socket = client.connection.stream as Socket;
    const { bytesRead } = socket;
    const watchdog = setTimeout(async () => {
      // Bytes that are still being sent or received are a sign of life too.
      const isAlive = socket.bytesRead > bytesRead || (await connections.isStatementRunning(this.processId));
      // If this process was the one that froze, the pause lets it read the answer that is waiting.
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (this.watchdog !== watchdog) return;
      if (isAlive || socket.bytesRead > bytesRead) return this.watchForSilence();
      this.fail(new StoreError(`${connections.label} cannot be reached: it has stopped answering.`));
      destroySocket(client);
    }, connections.timeouts.waitMs / 2);
    this.watchdog = watchdog;
  }
}
