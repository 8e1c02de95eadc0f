import type * as Threads from "node:worker_threads";
import type BetterSqlite from "better-sqlite3";
import type { Prepare } from "./sqlite-statements.js";

/** A statement of a draft. `rows` are what a read gave. */
export interface Step {
  sql: string;
  parameters: readonly unknown[];
  rows?: unknown[];
}

/** A draft to commit, or the word to end. Each draft is answered in turn with whether it was kept. */
export type ThreadMessage = Step[] | "close";

export interface ThreadSetUp {
  /** The file of better-sqlite3. */
  module: string;
  path: string;
  pragmas: readonly string[];
}

/** What the commit thread runs. It gets this as source text, so that no bundler has a second file to find. */
export function commitDrafts(
  load: (id: string) => unknown,
  preparing: (handle: BetterSqlite.Database) => Prepare,
): void {
  /** A longer group saves little more, and keeps its first member waiting. */
  const MAX_GROUP = 32;
  const { parentPort, workerData, receiveMessageOnPort } = load("node:worker_threads") as typeof Threads;
  const port = parentPort as Threads.MessagePort;
  const { module, path, pragmas }: ThreadSetUp = workerData;
  const handle = new (load(module) as typeof BetterSqlite)(path, { timeout: 0, fileMustExist: true });
  for (const pragma of pragmas) handle.pragma(pragma);
  const prepare = preparing(handle);

  function play({ sql, parameters, rows }: Step): void {
    if (rows === undefined) prepare(sql).run(parameters);
    else if (JSON.stringify(prepare(sql).all(parameters)) !== JSON.stringify(rows)) throw new Error("outdated");
  }
  const playAll = handle.transaction((steps: Step[]) => steps.forEach(play)).immediate;

  function commit(drafts: Step[][]): boolean[] {
    try {
      playAll(drafts.flat());
      return drafts.map(() => true);
    } catch (error) {
      // What follows would be taken for a part of it, and never be committed.
      if (handle.inTransaction) throw error;
      return drafts.length === 1 ? [false] : drafts.flatMap((draft) => commit([draft]));
    }
  }

  port.on("message", (first: ThreadMessage) => {
    const drafts: Step[][] = [];
    let order: ThreadMessage | undefined = first;
    // Those that came during the last commit share the next.
    while (Array.isArray(order)) {
      drafts.push(order);
      order = drafts.length < MAX_GROUP ? receiveMessageOnPort(port)?.message : undefined;
    }
    if (drafts.length > 0) port.postMessage(commit(drafts));
    if (order !== "close") return;
    handle.close();
    port.close();
  });
  port.postMessage("ready");
}
