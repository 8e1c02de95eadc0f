import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { inspect } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { folderWith } from "../../../../test/e2e/telltale.js";
import { describeWithPostgres } from "../../../../test/programs.js";
import * as make from "../../../../test/store-rows.js";
import { kindOf } from "../location.js";
import { MIGRATIONS } from "../migrations.js";
import { openStore } from "../open-store.js";
import { openPostgres } from "../postgres/postgres.js";
import { openSqlite } from "../sqlite/sqlite.js";
import { backUp } from "./back-up.js";
import { restore } from "./restore.js";
import { PAGE_CHARS } from "./row-pages.js";

const TEXT = "\0\ud800 \u2028\n'\"\\ 😀";
const newFile = () => join(folderWith(), "telltale.db");
const withError = (message) => ({ message: expect.stringContaining(message) });

async function using(opening, work) {
  const opened = await opening;
  return work(opened).finally(() => opened.close());
}
const withStore = (location, work) => using(openStore(location), work);
const withDatabase = (location, work) =>
  using((kindOf(location) === "sqlite" ? openSqlite : openPostgres)(location), work);

async function fill(store, agent = TEXT) {
  await store.transaction(async (tx) => {
    await tx.saveAgent(make.agentRecord(agent, { dueAt: Infinity }), make.snapshot(agent, TEXT));
    await tx.addEntries(make.times(600, (n) => make.entry({ agent, type: "note", eventId: `${n}`, data: { TEXT } })));
    await tx.saveRuns([make.runRow("r", { agent, version: "1", startedAt: 1_767_225_600_000.1 + 0.2 })]);
    await tx.saveFeedback([{ agent, run: "r", score: 0.1, time: 1, receivedAt: 1 }]);
    await tx.saveFindings([make.finding("f", { agent })], 10);
    await tx.addNotices([make.notice(agent, { agent })], [make.delivery(agent, agent)]);
    await tx.addScorePoint(make.scorePoint(10, { agent }));
    await tx.saveIncidents([make.incidentRow("i", { agent, title: TEXT })]);
    await tx.saveLabels(agent, [make.label(TEXT, { agent })], 10, 10);
    await tx.saveSilence(make.silenceRow(agent));
    await tx.saveReceipt({ agent, id: "k", bodyHash: "b", keptUntil: 10, answer: { trigger_id: TEXT } });
    await tx.saveTrigger({ agent, id: "t", attempts: 0, trigger: { payload: TEXT } });
  });
  await store.holdSpans([make.heldSpan("t", agent)], 10);
  await store.saveRest({ destination: "ops", until: 10 });
  await store.takeLeases("one", ["clock"], 1000);
  await store.beat(10, false);
}

async function filled(location, agent?) {
  await withStore(location, (store) => fill(store, agent));
  return location;
}

/** Every row of every table, read without the backup's code. */
const dump = (location) =>
  withDatabase(location, async ({ reader, tableNames }) => {
    const tables = {};
    for (const table of await tableNames(reader)) {
      const rows = await reader.selectFrom(table).selectAll().execute();
      tables[table] = rows.map((row) => inspect(row, { maxStringLength: null })).sort();
    }
    return tables;
  });

async function backupOf(location) {
  let saved = Buffer.alloc(0);
  await backUp(location, async (bytes) => {
    saved = await buffer(bytes);
  });
  return saved;
}

/** A server that has just closed may still count as present. */
const restoreTo = (location, bytes, options?) =>
  vi
    .waitUntil(
      () =>
        restore(location, Readable.from([bytes]), options).then(
          (contents) => ({ contents }),
          (error) => !error.message.includes("is in use") && { error },
        ),
      30_000,
    )
    .then(({ contents, error }) => contents ?? Promise.reject(error));

const edited = (bytes, edit) => gzipSync(edit(String(gunzipSync(bytes))));

async function expectMove(from, to) {
  await filled(from);
  await withStore(from, async (store) => {
    await store.transaction((tx) => tx.addNotices([make.notice("gone", { agent: "gone" })], []));
    await store.transaction((tx) => tx.deleteAgent("gone"));
  });
  const before = await dump(from);
  expect(
    Object.keys(before).filter((table) => before[table].length === 0),
    "tables that `fill` leaves out",
  ).toEqual([]);
  await restoreTo(to, await backupOf(from));
  expect(await dump(to)).toEqual(before);

  await withStore(to, async (store) => {
    await fill(store, "later");
    // The notice that is gone had the number 2, and a follower may have seen it.
    expect(await store.noticesAfter(2, 9)).toMatchObject([{ id: "later" }]);
  });
}

function backupContract(newLocation: () => string) {
  test("a backup is of one moment, and holds up no writer", async () => {
    const [live, copy] = [await filled(newLocation()), newFile()];
    const before = await dump(live);
    let saved = Buffer.alloc(0);
    await withStore(live, async (store) => {
      await backUp(live, async (bytes) => {
        await fill(store, "meanwhile");
        saved = await buffer(bytes);
      });
    });
    await restoreTo(copy, saved);
    expect(await dump(copy)).toEqual(before);
  });

  test("a large table is read a little at a time", async () => {
    const location = newLocation();
    const state = "x".repeat(PAGE_CHARS / 2);
    await withStore(location, (store) =>
      store.transaction(async (tx) => {
        // Small rows come first, so their size says nothing of those that follow.
        for (const name of make.times(20, String)) await tx.saveAgent(make.agentRecord(name), make.snapshot(name));
        for (const name of "abcdefgh") await tx.saveAgent(make.agentRecord(name), make.snapshot(name, state));
      }),
    );
    const lines = String(gunzipSync(await backupOf(location))).split("\n");
    expect(lines.join().length).toBeGreaterThan(4 * PAGE_CHARS);
    expect(Math.max(...lines.map(({ length }) => length))).toBeLessThan(2 * PAGE_CHARS);
  });

  test("a store that has data is replaced only if told so, and only by a whole backup", async () => {
    const [source, target] = [await filled(newFile(), "new"), await filled(newLocation(), "old")];
    const [saved, before] = [await backupOf(source), await dump(target)];
    await expect(restoreTo(target, saved)).rejects.toMatchObject(withError("is not empty"));
    await expect(restoreTo(target, saved.subarray(0, -4), { replace: true })).rejects.toMatchObject(
      withError("cut short"),
    );
    expect(await dump(target)).toEqual(before);
    await restoreTo(target, saved, { replace: true });
    expect(await dump(target)).toEqual(await dump(source));
  });

  test("a store that a server has open is refused, and one that it has left unused counts as empty", async () => {
    const [saved, target] = [await backupOf(await filled(newFile())), newLocation()];
    await withStore(target, async (store) => {
      await store.beat(10, true);
      await expect(restore(target, Readable.from([saved]), { replace: true })).rejects.toMatchObject(
        withError("is in use"),
      );
    });
    expect((await restoreTo(target, saved)).rows).toMatchObject({ agents: 1, marks: 1 });
  });

  test("a backup of an earlier release is migrated with its data", async () => {
    const seen = [];
    const next = async (queries) => void seen.push(...(await queries.selectFrom("runs").select("run").execute()));
    const target = newLocation();
    await restoreTo(target, await backupOf(await filled(newFile())), { migrations: [...MIGRATIONS, next] });
    expect(seen).toEqual([{ run: "r" }]);
    await expect(backupOf(target)).rejects.toMatchObject(withError("newer Telltale"));
  });

  test("tables and views that others have put beside the store's are neither saved nor replaced", async () => {
    const location = await filled(newLocation());
    await withDatabase(location, async ({ autocommit }) => {
      await sql`create table theirs as select 'kept' as word`.execute(autocommit);
      await sql`create view their_view as select word from theirs`.execute(autocommit);
    });
    const [saved, before] = [await backupOf(location), await dump(location)];
    expect((await restoreTo(newFile(), saved)).rows).not.toHaveProperty("theirs");
    await restoreTo(location, saved, { replace: true });
    expect(await dump(location)).toEqual(before);
  });

  test("a store that does not exist is not saved as an empty one", async () => {
    await expect(backupOf(newLocation())).rejects.toThrow(/does not exist|nothing to back up/);
  });
}

describe("SQLite", () => {
  backupContract(newFile);

  test("every table goes to another file, and the numbering goes on", () => expectMove(newFile(), newFile()));

  test("another program's file is neither saved nor replaced", async () => {
    const [saved, other] = [await backupOf(await filled(newFile())), newFile()];
    writeFileSync(other, "port: 4318\n");
    await expect(backupOf(other)).rejects.toMatchObject(withError("is not a SQLite database"));
    await expect(restoreTo(other, saved, { replace: true })).rejects.toMatchObject(
      withError("is not a SQLite database"),
    );
  });
});

describe("a file that cannot be restored", () => {
  let whole: Promise<Buffer>;
  const lines = (edit) => (bytes) => edited(bytes, (text) => `${edit(text.trimEnd().split("\n")).join("\n")}\n`);
  const replacing = (old, next) => (bytes) => edited(bytes, (text) => text.replace(old, next));

  test.each([
    ["nothing", () => Buffer.alloc(0), "is empty"],
    ["a text", () => Buffer.from("port: 4318\n"), "is not a file that telltale backup wrote"],
    ["another gzipped file", () => gzipSync('{"type":"run_start"}\n'), "is not a file that telltale backup wrote"],
    ["the first few bytes", (bytes) => bytes.subarray(0, 12), "is cut short"],
    ["a half", (bytes) => bytes.subarray(0, bytes.length / 2), "is cut short"],
    ["all but the last line", lines((all) => all.slice(0, -1)), "is cut short"],
    ["a wrong checksum", (bytes) => bytes.map((byte, at) => (at === bytes.length - 6 ? ~byte : byte)), "is damaged"],
    [
      "a changed byte, which spoils a row long before the checksum comes",
      (bytes) => Buffer.concat([replacing('"due_at"', '"dux_at"')(bytes).subarray(0, -8), bytes.subarray(-8)]),
      "is damaged",
    ],
    ["a line less", lines((all) => all.toSpliced(2, 1)), "is damaged: it should hold"],
    [
      "a table less",
      lines((all) =>
        all.toSpliced(1, 2).with(
          -1,
          all.at(-1).replace(/\d+/, (n) => n - 1),
        ),
      ),
      'lacks the table "agents"',
    ],
    ["an unknown table", replacing('"table":"runs"', '"table":"walks"'), '"walks" too many'],
    ["two in one", (bytes) => Buffer.concat([bytes, bytes]), "is damaged"],
    ["a newer format", replacing('"version":1', '"version":2'), "newer Telltale: its format is version 2"],
    ["a newer schema", replacing(/"schema":\d+/, '"schema":99'), "newer Telltale: it has schema version 99"],
  ])("%s says why, and leaves no table behind", async (_, spoil, message) => {
    whole ??= filled(newFile()).then(backupOf);
    const target = newFile();
    await expect(restoreTo(target, spoil(await whole))).rejects.toMatchObject({
      name: "BackupFileError",
      ...withError(message),
    });
    expect(await dump(target)).toEqual({});
  });
});

describeWithPostgres("PostgreSQL", (postgres) => {
  const newUrl = () => postgres.newStoreUrl();
  backupContract(newUrl);

  test("every table comes from SQLite, and the numbering goes on", () => expectMove(newFile(), newUrl()));
  test("every table goes to SQLite, and the numbering goes on", () => expectMove(newUrl(), newFile()));
});
