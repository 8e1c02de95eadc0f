import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { runNode } from "../../../../test/e2e/running-node.js";
import { folderWith, ROOT } from "../../../../test/e2e/telltale.js";
import { untilDrafting } from "../../../../test/sqlite-drafts.js";
import { agentRecord, entry, saveAgent, times } from "../../../../test/store-rows.js";
import { openStore } from "../open-store.js";
import { sqlStore } from "../sql-store.js";
import { openSqlite } from "./sqlite.js";
import { CommitThread } from "./sqlite-thread.js";
import { Turns } from "./sqlite-turns.js";

async function open(path = join(folderWith(), "store.db")) {
  const store = await openStore(path);
  onTestFinished(() => store.close());
  await untilDrafting(store);
  const entries = () => store.listEntries({ agent: "a", keep: "oldest", limit: 1000 });
  return { store, path, entries };
}

/** Counts in an agent's record, and does something else between its first read and its write. */
function counting(name, meanwhile = () => {}) {
  const work = vi.fn(async (tx) => {
    const count = ((await tx.lockAgent(name))?.notes.count ?? 0) + 1;
    if (work.mock.calls.length === 1) await meanwhile();
    await tx.saveAgent(agentRecord(name, { notes: { count } }));
    await tx.addEntries([entry({ agent: name, time: count })]);
    return count;
  });
  return work;
}

test("a draft that meets no other work runs once, and listeners hear of it", async () => {
  const { store, entries } = await open();
  const [work, listener] = [counting("a"), vi.fn()];
  store.subscribe(listener);
  expect(await store.repeatableTransaction(work)).toBe(1);
  expect([work.mock.calls.length, (await entries()).length]).toEqual([1, 1]);
  expect(listener).toHaveBeenCalledWith(["a"]);
});

test("one whose read is outdated by another process keeps nothing, and runs again", async () => {
  const { store, path, entries } = await open();
  const other = await open(path);
  const work = counting("a", () => saveAgent(other.store, "a", { notes: { count: 7 } }));
  expect(await store.repeatableTransaction(work)).toBe(8);
  expect(await entries()).toMatchObject([{ time: 8 }]);
});

test("those that share a commit with an outdated one are kept at their first try", async () => {
  const { store } = await open();
  const works = ["a", "b", "c", "a", "d", "e"].map((name) => counting(name));
  expect(await Promise.all(works.map((work) => store.repeatableTransaction(work)))).toEqual([1, 1, 1, 2, 1, 1]);
  expect(works.map(({ mock }) => mock.calls.length)).toEqual([1, 1, 1, 2, 1, 1]);
});

test("another process's lock is waited for", async () => {
  const { store, path, entries } = await open();
  const other = new Sqlite(path).exec("begin immediate");
  setTimeout(() => other.exec("commit").close(), 50);
  await store.repeatableTransaction(counting("a"));
  expect(await entries()).toHaveLength(1);
});

test("one that throws runs again, since its reads may not have fitted together", async () => {
  const { store } = await open();
  const work = counting("a", () => Promise.reject(new TypeError("half of it was deleted")));
  expect(await store.repeatableTransaction(work)).toBe(1);
  expect(work).toHaveBeenCalledTimes(2);
});

test("one that has used up its patience is refused, and does not run again later", async () => {
  const path = join(folderWith(), "store.db");
  await open(path);
  const store = sqlStore(await openSqlite(path, 200));
  onTestFinished(() => store.close());
  await untilDrafting(store);
  const other = new Sqlite(path).exec("begin immediate");
  const work = counting("a", () => sleep(250));
  await expect(store.repeatableTransaction(work)).rejects.toThrow("the work before this has taken over 200 ms");
  other.exec("commit").close();
  await store.transaction(async () => {});
  expect([work.mock.calls.length, await store.getAgent("a")]).toEqual([1, undefined]);
});

test("a thread that cannot start is told of once", async () => {
  const warn = vi.fn();
  const setUp = { module: "no-such-module", path: "", pragmas: [] };
  const thread = new CommitThread(setUp, new Turns({ label: "The store", patienceMs: 100 }), warn);
  expect(thread.wake()).toBe(false);
  await vi.waitFor(
    () => expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("no-such-module")),
    30_000,
  );
});

test("the thread starts in the built package too", async () => {
  const input = `import { startServer } from "agent-telltale/server";
    const word = new Promise((resolve) => process.on("worker", (worker) => worker.once("message", resolve).once("error", resolve)));
    const server = await startServer({ server: { port: 0, database: ${JSON.stringify(join(folderWith(), "store.db"))} }, logger: null });
    for (const _ of [1, 2]) await (await fetch(server.url + "/api/v1/events", { method: "POST", body: '{"type":"heartbeat"}' })).text();
    console.log(await word);
    await server.close();`;
  expect(await runNode(["--input-type=module"], { input, cwd: ROOT })).toMatchObject({ stdout: "ready\n", status: 0 });
});

test("listeners hear of another process while drafts keep coming", async () => {
  const { store, path } = await open();
  const heard = new Set();
  store.subscribe((agents) => agents.map((agent) => heard.add(agent)));
  await saveAgent((await open(path)).store, "theirs");
  for (let n = 0; !heard.has("theirs"); n++) {
    await store.repeatableTransaction((tx) => tx.saveAgent(agentRecord("ours", { revision: `${n}` })));
  }
});

test("if the thread is lost, its drafts are in doubt, and the store goes on without it", async () => {
  const { store, entries } = await open();
  const post = vi.spyOn(Worker.prototype, "postMessage").mockImplementationOnce(function () {
    void this.terminate();
  });
  onTestFinished(() => post.mockRestore());
  await expect(store.repeatableTransaction(counting("a"))).rejects.toMatchObject({
    name: "StoreError",
    message: expect.stringContaining("either all of that transaction was kept or none"),
  });
  expect(await store.repeatableTransaction(counting("a"))).toBe(1);
  expect(await entries()).toHaveLength(1);
});

test("closing waits for drafts", async () => {
  const { store, path } = await open();
  const writes = times(20, (n) => store.repeatableTransaction(counting(`${n}`)));
  await Promise.all([store.close(), ...writes]);
  expect(await (await open(path)).store.listAgents()).toHaveLength(20);
});
