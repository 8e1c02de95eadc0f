import type BetterSqlite from "better-sqlite3";
import type { CompiledQuery, DatabaseConnection, QueryResult } from "kysely";
import type { Queries } from "../tables.js";
import { OVER, queriesThrough } from "./sqlite-driver.js";
import { type Prepare, preparing } from "./sqlite-statements.js";
import type { CommitThread } from "./sqlite-thread.js";
import type { Step } from "./sqlite-thread-program.js";

// Writing takes SQLite a third as long as judging takes us, so it goes on beside. A draft reads what is committed, with
// no lock, and only notes its writes. The commit thread plays it under the lock, and keeps it if each read is the same.

/** Nothing of the draft was kept. An ordinary transaction can do its work, or tell what is wrong with the store. */
export class DraftRefused extends Error {}

const NEEDS_NO_ANSWER = /^(insert|update) (?!.* returning )/s;

/** Its transactions are drafts. */
export function draftQueries(reader: BetterSqlite.Database, thread: CommitThread): Queries {
  const prepare = preparing(reader);
  return queriesThrough({
    acquireConnection: async () => new Draft(prepare),
    beginTransaction: async () => {},
    async commitTransaction(draft: Draft): Promise<void> {
      if (!(await thread.commit(draft.finish()))) throw new DraftRefused();
    },
    rollbackTransaction: async () => {},
    releaseConnection: async (draft: Draft) => draft.end(OVER),
  });
}

class Draft implements DatabaseConnection {
  private readonly steps: Step[] = [];
  private ended?: Error;

  constructor(private readonly prepare: Prepare) {}

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.ended) throw this.ended;
    const rows = NEEDS_NO_ANSWER.test(sql) ? undefined : this.read(sql, parameters);
    this.steps.push({ sql, parameters, rows });
    return { rows: (rows ?? []) as Row[] };
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  finish(): Step[] {
    if (this.ended) throw this.ended;
    this.end(OVER);
    return this.steps;
  }

  end(reason: Error): void {
    this.ended ??= reason;
  }

  private read(sql: string, parameters: readonly unknown[]): unknown[] {
    try {
      if (!sql.startsWith("select ")) throw new Error("a draft cannot know the answer to a change");
      return this.prepare(sql).all(parameters);
    } catch (cause) {
      this.end(new DraftRefused(undefined, { cause }));
      throw this.ended;
    }
  }
}
