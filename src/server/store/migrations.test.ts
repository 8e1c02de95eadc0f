import Sqlite from "better-sqlite3";
import { afterAll, expect, test, vi } from "vitest";
import { delivery, entry, finding, heldSpan, notice, runRow } from "../../../test/store-rows.js";
import { openStore } from "./open-store.js";

const store = await openStore(":memory:");
afterAll(() => store.close());
const Statement = Object.getPrototypeOf(new Sqlite(":memory:").prepare("select 1"));

/** SQLite's plan for each statement that the work runs. */
async function plans(work) {
  const spies = [vi.spyOn(Statement, "all"), vi.spyOn(Statement, "run")];
  await work();
  const ran = spies.flatMap(({ mock }) => mock.calls.map((args, n) => [mock.contexts[n], args]));
  vi.restoreAllMocks();
  expect(ran).not.toEqual([]);
  return ran.flatMap(([{ database, source }, args]) =>
    withoutPageSteps(database.prepare(`explain query plan ${source}`).all(...args)).map(({ detail }) => detail),
  );
}

/** A list first selects the `sizes` of one page. What it then does with those few rows is left out. */
function withoutPageSteps(steps) {
  const page = steps.find(({ detail }) => /^(CO-ROUTINE|MATERIALIZE) sizes$/.test(detail));
  if (page === undefined) return steps;
  const inside = new Set([page.id]);
  const isOfPage = /^SCAN (sizes|\(subquery)|TEMP B-TREE|PRIMARY KEY \(rowid=\?\)$/;
  return steps.filter(({ id, parent, detail }) => (inside.has(parent) ? inside.add(id) : !isOfPage.test(detail)));
}

const page = { limit: 10 };
const oldest = { agent: "a", keep: "oldest", limit: 10 };
const [one, two] = [["x"], ["x", "y"]];

test.each([
  ["listEntries", oldest, "agent=?"],
  ["listEntries", { ...oldest, keep: "newest", after: 5 }, "agent=? AND seq>?"],
  ["listEntries", { ...oldest, types: two }, "agent=? AND milestone=?"],
  ["listEntries", { ...oldest, run: "r", types: one }, "agent=? AND run=?"],
  ["listRuns", { since: 1 }, "started_at>?"],
  ["listRuns", { agent: "a" }, "agent=?"],
  ["listRuns", { statuses: two }, "status=?"],
  ["listRuns", { statuses: two, worst: two }, "status=? AND worst=?"],
  ["listRuns", { worst: two }, "worst=?"],
  ["listRuns", { agent: "a", statuses: two }, "agent=? AND status=?"],
  ["listRuns", { agent: "a", worst: two }, "agent=? AND worst=?"],
  ["listRuns", { agent: "a", session: "s", statuses: one }, "session=?"],
  ["listRuns", { agent: "a", parent: "p" }, "parent=?"],
  ["listRuns", { parent: "p" }, "parent=?"],
  ["listRuns", { cursor: btoa("123 45"), until: 999 }, "started_at<?"],
  ["listFindings", { until: 1 }, "found_at<?"],
  ["listFindings", { agent: "a", since: 1 }, "agent=? AND found_at>?"],
  ["listFindings", { agent: "a", run: "r", types: one }, "run=? AND agent=?"],
  ["listFindings", { types: two }, "type=?"],
  ["listFindings", { types: two, severities: two }, "type=? AND severity=?"],
  ["listFindings", { severities: two }, "severity=?"],
  ["listFindings", { agent: "a", types: two }, "agent=? AND type=?"],
  ["listFindings", { agent: "a", severities: two }, "agent=? AND severity=?"],
  ["listFindings", { agent: "a", incident: "i", since: 1 }, "incident=? AND found_at>?"],
  ["listIncidents", { since: 1 }, "seen_at>?"],
  ["listIncidents", { agent: "a" }, "agent=?"],
  ["listIncidents", { states: two }, "state=?"],
  ["listIncidents", { agent: "a", states: two }, "agent=? AND state=?"],
  ["listLabels", { agent: "a" }, "agent=?"],
  ["listNotices", { since: 1 }, "created_at>?"],
  ["listNotices", { agent: "a" }, "agent=?"],
  ["listNotices", { types: two }, "type=?"],
  ["listNotices", { agent: "a", types: two }, "agent=? AND type=?"],
  ["listNotices", { status: "dead" }, "has_dead=?"],
  ["listNotices", { agent: "a", status: "dead" }, "agent=? AND has_dead=?"],
])("%s of %j reads an index by %s", async (method, query, key) => {
  const steps = await plans(() => store[method]({ ...page, ...query }));
  const reads = steps.filter((step) => /^(SEARCH|SCAN) (?!branch)/.test(step));
  expect(new Set(reads.map((step) => /\((.*)\)$/.exec(step)?.[1] ?? step))).toEqual(new Set([key]));
  const count = (pattern) => steps.filter((step) => pattern.test(step)).length;
  expect(count(/TEMP B-TREE/)).toBeLessThanOrEqual(count(/SCAN branch/));
});

test.each([
  ["listRuns", { version: "1", statuses: two }, "list=? AND field=? AND value=?"],
  ["listRuns", { agent: "a", user: "u", since: 1 }, "agent=? AND list=? AND field=? AND value=? AND listed_at>?"],
  ["listRuns", { agent: "a", model: "m", tag: ["t"] }, "agent=? AND list=? AND field=? AND value=?"],
  ["listRuns", { agent: "a", session: "s", version: "1" }, "session=?"],
  ["listFindings", { environment: "e", types: two }, "list=? AND field=? AND value=?"],
  ["listFindings", { agent: "a", version: "1", user: "u" }, "agent=? AND list=? AND field=? AND value=?"],
])("%s of the slice %j reads %s in order, and all else by its key", async (method, query, key) => {
  const steps = await plans(() => store[method]({ ...page, ...query }));
  const reads = steps.filter((step) => /^(SEARCH|SCAN) (?!counted)|TEMP B-TREE/.test(step));
  const ranges = reads.filter((step) => !/\((rowid=\?|row_seq=\? AND list=\? AND field=\?)\)$/.test(step));
  expect(new Set(ranges.map((step) => /\((.*)\)$/.exec(step)?.[1] ?? step))).toEqual(new Set([key]));
});

test("saving a run and its findings reads no other run's slices", async () => {
  const steps = await plans(() =>
    store.transaction(async (tx) => {
      await tx.saveRuns([runRow("sliced", { version: "1" })]);
      await tx.saveFindings([finding("sliced", { run: "sliced" })], 10);
    }),
  );
  const reads = steps.filter((step) => /^(SEARCH|SCAN) (slices|slice_values|own|runs|findings)\b/.test(step));
  expect(reads.filter((step) => !/\(.*\b(run|id|run_seq|value)=\?.*\)$/.test(step))).toEqual([]);
});

test("nothing else reads a whole table", async () => {
  await store.transaction(async (tx) => {
    await tx.saveRuns([runRow("r")]);
    await tx.addEntries([entry()]);
    await tx.saveFindings([finding("f")], 10);
  });
  const steps = await plans(async () => {
    await store.holdSpans([heldSpan("t", "s")], 10);
    await store.transaction(async (tx) => {
      await tx.lockTrace("t");
      await tx.releaseSpans("t", two);
      await tx.saveTrace({ traceId: "t", updatedAt: 1, state: 1 });
      await tx.lockAgent("a");
      await tx.knownEvents("a", two);
      await tx.findRuns(two);
      await tx.getRuns("a", two);
      await tx.addNotices([notice("n")], [delivery("d", "n")]);
      await tx.getIncidents("a", two);
      await tx.saveLabels("a", [], 1, 1);
      await tx.deleteAgent("b");
    });
    await store.getSnapshot("a");
    await store.getIncident("i");
    await store.findParents(two);
    await store.getFeedback("a", two);
    await store.listSliceValues("a", "version", 10);
    await store.countRuns({ version: "1" });
    await store.countFindings({ version: "1" });
    await store.dueAgents(10, 10);
    await store.dueTraces(10, 10);
    await store.countRuns({ agent: "a" });
    await store.countRuns({ since: 1 });
    await store.countFindings({ agent: "a" });
    await store.countFindings({ since: 1 }, 1000);
    await store.listScores("a", page);
    await store.listNotices({ agent: "a", ...page });
    await store.listNotices({ agent: "a", status: "pending", destination: "x", beforeSeq: 9, ...page });
    await store.noticesAfter(0, 10);
    await store.claimDeliveries({ now: 10, leaseUntil: 20, perDestination: 1, except: [] });
    await store.updateDelivery("d", { status: "dead", dueAt: 1, updatedAt: 1 });
    await store.claimDelivery("d", { now: 1, leaseUntil: 2 });
    await store.getDelivery("d");
    await store.isBanned("x", "y", 1);
    await store.hastenDeliveries("x", "all", 1);
    await store.trimDeliveries({ keep: 0, reason: "full", now: 1 });
    await store.updateDelivery("d", { status: "sent", dueAt: 1, updatedAt: 1 });
    await store.countDeliveries();
    await store.prune(99);
  });
  expect(
    steps.filter((step) =>
      /^SCAN (?!(\d+ )?CONSTANT|waiting$|ranked$|keys$|given$|\d+-ROW VALUES|\(subquery)|AUTOMATIC/.test(step),
    ),
  ).toEqual([]);
});
