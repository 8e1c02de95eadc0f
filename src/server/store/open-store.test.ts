import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { build } from "esbuild";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { storeContract } from "../../../test/store-contract.js";
import { entry, saveAgent, times } from "../../../test/store-rows.js";
import { migrate, readVersion } from "./migrate.js";
import { MIGRATIONS } from "./migrations.js";
import { openStore } from "./open-store.js";
import { sqlStore } from "./sql-store.js";
import { openSqlite } from "./sqlite/sqlite.js";
import { StoreError } from "./store.js";

const folder = mkdtempSync(join(tmpdir(), "telltale-store-"));
afterAll(() => rmSync(folder, { recursive: true }));
const newPath = () => join(mkdtempSync(join(folder, "case-")), "telltale.db");

function closedAfterwards(handle) {
  onTestFinished(() => void handle.close());
  return handle;
}

async function openParts(path, waitMs) {
  const database = closedAfterwards(await openSqlite(path, { waitMs }));
  await migrate(database);
  return { database, store: sqlStore(database) };
}

const storeError = (message) => ({ name: "StoreError", message: expect.stringContaining(message) });
const allEntries = (store) => store.listEntries({ agent: "a", keep: "oldest", limit: 1e6 });

describe("SQLite keeps the contract", () => {
  storeContract(() => {
    const path = newPath();
    return Promise.all([openStore(path), openStore(path)]);
  });
});

describe("opening", () => {
  test("stores in memory share nothing", async () => {
    const [one, other] = [await openStore(":memory:"), await openStore(":memory:")].map(closedAfterwards);
    const listener = vi.fn();
    one.subscribe(listener);
    await saveAgent(one, "a");
    expect([(await one.listAgents()).length, (await other.listAgents()).length]).toEqual([1, 0]);
    expect(listener.mock.calls).toEqual([[["a"]]]);
  });

  test.skipIf(process.platform === "win32")("a new folder and its files are private", async () => {
    const data = join(dirname(newPath()), "new", "data");
    closedAfterwards(await openStore(join(data, "t.db")));
    const modes = ["", "t.db", "t.db-wal", "t.db-shm"].map((name) => statSync(join(data, name)).mode & 0o777);
    expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
  });

  test.each([
    ["host=db password=hunter2", "looks like a connection string"],
    ["mysql://me:hunter2@localhost/db", "A mysql:// URL is not supported"],
    ["me:hunter2@localhost/db", "looks like a connection string"],
    ["postgres//localhost/db", "looks like a connection string"],
    ["", "has no name"],
  ])("%j is refused, and no password is shown", async (location, message) => {
    const error = await openStore(location).catch((thrown) => thrown);
    expect(error).toMatchObject(storeError(message));
    expect(error.message).not.toContain("hunter2");
  });

  test("a folder, or a path through a file, is named in the error", async () => {
    const file = newPath();
    writeFileSync(file, "");
    for (const path of [dirname(file), join(file, "t.db")]) {
      await expect(openStore(path)).rejects.toMatchObject(storeError(`${path} cannot be opened for writing`));
    }
  });
});

describe("refusal", () => {
  const run = (path, statements) => new Sqlite(path).exec(statements).close();
  /** Leaves the files as a crash would. */
  const crash = (path, statements, suffix) => {
    const live = `${path}.live`;
    const handle = new Sqlite(live).exec(statements);
    for (const end of ["", suffix]) copyFileSync(live + end, path + end);
    handle.close();
  };
  const ours = (path) => openStore(path).then((store) => store.close());
  const NEWER = "update telltale_schema set version = 99";
  const FOREIGN = "create table agents (name text); insert into agents values ('007');";
  const UNFINISHED = "pragma cache_size = 1; begin; update agents set name = zeroblob(1000000)";

  test.each([
    ["a newer store", "newer Telltale: it has schema version 99", (path) => ours(path).then(() => run(path, NEWER))],
    ["a newer store that crashed", "newer", (path) => ours(`${path}.live`).then(() => crash(path, NEWER, "-wal"))],
    ["another program's database", "some other program", (path) => run(path, FOREIGN)],
    ["one with a log", "some other program", (path) => run(path, `pragma journal_mode = wal; ${FOREIGN}`)],
    ["one that crashed in a write", "some other program", (path) => crash(path, FOREIGN + UNFINISHED, "-journal")],
    ["a short text", "is not a SQLite database", (path) => writeFileSync(path, "port: 4318\n")],
    ["a long text", "is not a SQLite database", (path) => writeFileSync(path, "{}\n".repeat(5000))],
    [
      "a store that was cut short",
      "is damaged",
      (path) => ours(path).then(() => writeFileSync(path, readFileSync(path).subarray(0, 6000))),
    ],
  ])("%s is left as it is", async (_, message, prepare) => {
    const path = newPath();
    await prepare(path);
    // The shared-memory file holds no data.
    const files = () =>
      readdirSync(dirname(path))
        .filter((name) => !name.endsWith("-shm"))
        .map((name) => [name, readFileSync(join(dirname(path), name), "base64")]);
    const before = files();
    await expect(openStore(path)).rejects.toMatchObject(storeError(message));
    expect(files()).toEqual(before);
  });
});

describe("migrations", () => {
  const addTable = (queries) => sql`create table later (x integer)`.execute(queries);

  test("only the missing ones run, once among all replicas, and the data stays", async () => {
    const path = newPath();
    const [one, other] = [await openParts(path), await openParts(path)];
    await saveAgent(one.store, "a");
    const next = vi.fn(addTable);
    await Promise.all([one, other].map(({ database }) => migrate(database, [...MIGRATIONS, next])));
    expect(next).toHaveBeenCalledOnce();
    expect(await readVersion(one.database, one.database.reader, 99)).toBe(MIGRATIONS.length + 1);
    expect(await other.store.listAgents()).toHaveLength(1);
    await expect(other.store.ping()).rejects.toMatchObject(storeError("newer Telltale"));
  });

  test("one that fails undoes those before it", async () => {
    const { database } = await openParts(newPath());
    await expect(migrate(database, [...MIGRATIONS, addTable, addTable])).rejects.toThrow(StoreError);
    expect(await database.tableNames(database.reader)).not.toContain("later");
    expect(await readVersion(database, database.reader)).toBe(MIGRATIONS.length);
  });
});

describe("trouble", () => {
  test("another process's lock is waited for off the event loop, and reads go on", async () => {
    const path = newPath();
    const { store } = await openParts(path, 30_000);
    const other = closedAfterwards(new Sqlite(path).exec("begin immediate"));
    const waiting = saveAgent(store, "a");
    await sleep(20);
    expect(await store.listAgents()).toEqual([]);
    other.exec("commit");
    await waiting;
    expect(await store.listAgents()).toHaveLength(1);
  });

  test("a lock that stays is a StoreError for all who wait, until it is gone", async () => {
    const path = newPath();
    const { store } = await openParts(path, 30);
    const other = closedAfterwards(new Sqlite(path).exec("begin immediate"));
    const errors = await Promise.all(times(3, () => saveAgent(store, "a").catch((error) => error)));
    expect(errors).toMatchObject(times(3, () => storeError("is busy")));
    expect(errors[0].cause.code).toBe("SQLITE_BUSY");
    other.exec("commit");
    await saveAgent(store, "a");
    expect(await store.listAgents()).toHaveLength(1);
  });

  test("work that waits for its own store fails instead of hanging", async () => {
    const { store } = await openParts(newPath(), 30);
    await expect(store.transaction(() => store.ping())).rejects.toMatchObject(storeError("is busy"));
    await store.ping();
  });

  test("a full disk keeps nothing of the transaction, and the store works once there is room", async () => {
    const { store, database } = await openParts(newPath());
    const allowPages = (pages) =>
      database.write((queries) => sql.raw(`pragma max_page_count = ${pages}`).execute(queries));
    const addBoth = () =>
      store.transaction(async (tx) => {
        await tx.addEntries([entry()]);
        await tx.addEntries([entry({ data: { text: "x".repeat(1e6) } })]);
      });
    await allowPages(1);
    await expect(addBoth()).rejects.toMatchObject({ ...storeError("disk is full"), cause: { code: "SQLITE_FULL" } });
    expect(await allEntries(store)).toEqual([]);
    await allowPages(1e6);
    await addBoth();
    expect(await allEntries(store)).toHaveLength(2);
  });

  test("work that shares a commit is not acknowledged when that commit fails", async () => {
    const { store, database } = await openParts(newPath());
    await database.write((queries) => sql`pragma max_page_count = 1`.execute(queries));
    const add = (text) => store.transaction((tx) => tx.addEntries([entry({ data: { text } })]));
    const outcomes = await Promise.allSettled([add("small"), add("x".repeat(1e6)), add("small")]);
    expect(outcomes).toMatchObject(times(3, () => ({ reason: storeError("disk is full") })));
    expect(await allEntries(store)).toEqual([]);
  });

  test("a damaged record is a StoreError", async () => {
    const { store, database } = await openParts(newPath());
    await saveAgent(store, "a");
    await database.write((queries) => queries.updateTable("agents").set({ body: "{" }).execute());
    await expect(store.getAgent("a")).rejects.toMatchObject(storeError("damaged"));
  });

  test("a listener that throws fails neither the commit nor other listeners", async () => {
    const { store } = await openParts(newPath());
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const next = vi.fn();
    store.subscribe(() => JSON.parse("{"));
    store.subscribe(next);
    await saveAgent(store, "a");
    expect([warn.mock.calls.length, next.mock.calls.length]).toEqual([1, 1]);
  });
});

describe("durability", () => {
  const WRITER = `
    import { openStore } from "./open-store.js";
    import { agentRecord, entry, snapshot, times } from "../../../test/store-rows.js";
    const store = await openStore(process.argv[2]);
    for (let round = 0; round < Number(process.argv[3]); round++) {
      console.log(await store.transaction(async (tx) => {
        const count = ((await tx.lockAgent("a"))?.notes.count ?? 0) + 1;
        await tx.addEntries(times(10, () => entry({ time: count })));
        await tx.saveAgent(agentRecord("a", { notes: { count } }), snapshot("a"));
        return count;
      }));
    }`;
  const script = join(folder, "writer.mjs");
  const startWriter = (path, rounds) => {
    const child = spawn(process.execPath, [script, path, rounds], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  };
  beforeAll(async () => {
    const stdin = { contents: WRITER, resolveDir: import.meta.dirname };
    // So that the script finds better-sqlite3 as if it stood here.
    const define = { "import.meta.url": JSON.stringify(import.meta.url) };
    await build({ stdin, define, outfile: script, bundle: true, format: "esm", platform: "node" });
  });

  async function wholeCommits(path) {
    const store = closedAfterwards(await openStore(path));
    const { count } = (await store.getAgent("a")).notes;
    expect((await allEntries(store)).map(({ time }) => time)).toEqual(times(count * 10, (n) => Math.floor(n / 10) + 1));
    return count;
  }

  test("every commit is synced to a write-ahead log", async () => {
    const path = newPath();
    await openParts(path);
    const { database } = await openParts(path);
    const settings = sql`select * from pragma_journal_mode, pragma_synchronous`;
    const { rows } = await database.write((queries) => settings.execute(queries));
    expect(rows).toEqual([{ journal_mode: "wal", synchronous: 2 }]);
  });

  test("a process that is killed leaves all that it had acknowledged, and no half of anything", async () => {
    const path = newPath();
    const child = startWriter(path, "Infinity");
    const exit = once(child, "exit");
    let acknowledged = 0;
    for await (const line of createInterface(child.stdout)) {
      acknowledged = Number(line);
      if (acknowledged === 25) child.kill("SIGKILL");
    }
    expect(await exit).toEqual([null, "SIGKILL"]);
    expect(await wholeCommits(path)).toBeGreaterThanOrEqual(acknowledged);
  });

  test("processes that create and write one file at the same time lose nothing", async () => {
    const path = newPath();
    const exits = await Promise.all(times(3, () => once(startWriter(path, "50"), "exit")));
    expect(exits).toEqual(times(3, () => [0, null]));
    expect(await wholeCommits(path)).toBe(150);
  });
});
