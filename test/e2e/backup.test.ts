import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeWithPostgres } from "../programs.js";
import { serve, stuckRun } from "../serve.js";
import { BIN, folderWith, telltale } from "./telltale.js";

async function liveStore() {
  const { database, request } = await serve();
  await request("POST", "/api/v1/events", stuckRun("shop", "r1"));
  return database;
}

const refusal = (message) => ({ status: 2, stdout: "", stderr: expect.stringContaining(message) });

test("a live store is saved to a private file, and restored where serve would look", async () => {
  const [database, cwd] = [await liveStore(), folderWith({ "telltale.yaml": "server: { database: copy.db }" })];
  const env = { TELLTALE_DATABASE_URL: database };
  const saved = `Saved 1 agent, 1 run and 1 finding from ${database} to fleet.backup.\n`;
  expect(telltale(["backup", "fleet.backup"], { cwd, env })).toEqual({ status: 0, stdout: "", stderr: saved });
  if (process.platform !== "win32") expect(statSync(join(cwd, "fleet.backup")).mode & 0o777).toBe(0o600);

  const { status, stderr } = telltale(["restore", "fleet.backup"], { cwd });
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(/Restored 1 agent, 1 run and 1 finding, as of .* to copy.db/),
  ]);
  expect(telltale(["restore", "fleet.backup"], { cwd })).toEqual(refusal("--replace"));
  expect(telltale(["backup", "fleet.backup"], { cwd }).status).toBe(0);
  expect(readdirSync(cwd).sort()).toEqual(["copy.db", "fleet.backup", "telltale.yaml"]);

  const { request } = await serve({ server: { database: join(cwd, "copy.db") } });
  expect((await request("GET", "/api/v1/findings")).body.items).toMatchObject([{ type: "stuck", run: "r1" }]);
});

test("a backup goes down a pipe, and one that is cut short is named so", async () => {
  const { stdout: input } = spawnSync(process.execPath, [BIN, "backup", "-", "--database", await liveStore()], {
    env: {},
  });
  const restore = (bytes) => telltale(["restore", "-", "--database", "new.db"], { input: bytes });
  expect(restore(input).stderr).toContain("Restored 1 agent");
  expect(restore(input.subarray(0, -20))).toEqual(refusal("standard input is cut short"));
});

test("a mistaken argument overwrites nothing, and shows no password", async () => {
  const [database, cwd] = [await liveStore(), folderWith({ "notes.txt": "mine" })];
  const run = (...args) => telltale([...args, "--database", database], { cwd });
  expect(run("backup", "notes.txt")).toEqual(refusal("notes.txt exists and is not a backup"));
  expect(readFileSync(join(cwd, "notes.txt"), "utf8")).toBe("mine");
  expect(run("backup", "none/fleet.backup")).toEqual(refusal("cannot be written: no such file or folder"));
  expect(run("restore", "none.backup")).toEqual(refusal("none.backup cannot be read: no such file"));
  expect(run("restore", "postgres://me:hunter2@db/fleet").stderr).toBe(
    "error: The argument is the backup's file. Name the store with --database.\n",
  );
});

describeWithPostgres("between the kinds", (postgres) => {
  test("an open run goes from a live SQLite to PostgreSQL and back, and resent events stay duplicates", async () => {
    const [events, cwd] = [stuckRun("shop", "r1"), folderWith()];
    const stores = [join(cwd, "first.db"), await postgres.createDatabase(), join(cwd, "last.db")];
    const answers = [];
    for (const [index, database] of stores.entries()) {
      if (index > 0) {
        expect(telltale(["backup", "moving", "--database", stores[index - 1]], { cwd }).status).toBe(0);
        expect(telltale(["restore", "moving", "--database", database], { cwd }).status).toBe(0);
      }
      const { request } = await serve({ server: { database } });
      // Of two batches, the later is in no snapshot. Each store sees one of the three calls.
      for (const end of [2 * index + 2, 2 * index + 3]) {
        answers.push((await request("POST", "/api/v1/events", events.slice(0, end))).body);
      }
    }
    expect(answers.map(({ duplicate }) => duplicate)).toEqual([0, 2, 3, 4, 5, 6]);
    expect(answers.flatMap(({ findings }) => findings)).toMatchObject([{ type: "stuck", count: 3 }]);
  });
});
