import { setImmediate } from "node:timers/promises";
import type { Work } from "../database.js";
import { runStatement } from "../statement.js";
import type { Queries } from "../tables.js";

/** A longer group saves little more, and keeps its first member waiting. */
const MAX_GROUP = 32;

/**
 * Gives a function that runs work in a transaction. Work that is asked for in one turn of the event loop shares a
 * commit, and so one wait for the disk. With ten senders of small batches, a commit for each measured 25% more CPU.
 * Work that throws is undone alone, but a statement that fails undoes the whole group.
 */
export function groupCommits(writer: Queries): <Result>(work: Work<Result>) => Promise<Result> {
  let gathering: { works: Work<unknown>[]; outcomes: Promise<PromiseSettledResult<unknown>[]> } | undefined;

  async function commitSoon(works: Work<unknown>[]): Promise<PromiseSettledResult<unknown>[]> {
    await setImmediate();
    if (gathering?.works === works) gathering = undefined;
    return writer.transaction().execute((queries) => runAll(queries, works));
  }

  return async <Result>(work: Work<Result>): Promise<Result> => {
    if (gathering === undefined || gathering.works.length === MAX_GROUP) {
      const works: Work<unknown>[] = [];
      gathering = { works, outcomes: commitSoon(works) };
    }
    const place = gathering.works.push(work) - 1;
    const outcome = (await gathering.outcomes)[place] as PromiseSettledResult<Result>;
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  };
}

async function runAll(queries: Queries, works: readonly Work<unknown>[]): Promise<PromiseSettledResult<unknown>[]> {
  // Work that is alone needs no savepoint, whose undo log would be as large as a whole migration or restore.
  if (works.length === 1) return [{ status: "fulfilled", value: await works[0]?.(queries) }];
  const outcomes: PromiseSettledResult<unknown>[] = [];
  for (const work of works) {
    await runStatement(queries, "savepoint work", []);
    try {
      outcomes.push({ status: "fulfilled", value: await work(queries) });
    } catch (reason) {
      outcomes.push({ status: "rejected", reason });
      await runStatement(queries, "rollback to work", []);
    }
    await runStatement(queries, "release work", []);
  }
  return outcomes;
}
