import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { partialPath } from "../../src/cli/server/partial-backups.js";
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

/** It kills the process when the temporary file is complete, and has yet to be renamed. */
const KILL_AT_RENAME = `data:text/javascript,${encodeURIComponent(`
  import files from "node:fs/promises";
  import { syncBuiltinESMExports } from "node:module";
  files.rename = () => process.kill(process.pid, "SIGKILL");
  syncBuiltinESMExports();`)}`;

test("a killed restore or backup leaves nothing behind after the next one", { timeout: 120_000 }, async () => {
  const cwd = folderWith();
  const whole = readFileSync(new URL("../fixtures/stores/0.1.0/telltale.backup", import.meta.url));
  const restoring = spawn(process.execPath, [BIN, "restore", "-", "--database", "t.db"], { cwd, env: {} });
  restoring.stdin.on("error", () => {}).write(whole.subarray(0, -20));
  await expect.poll(() => existsSync(join(cwd, "t.db-wal")), { timeout: 60_000 }).toBe(true);
  restoring.kill("SIGKILL");
  await once(restoring, "exit");
  expect(telltale(["restore", "-", "--database", "t.db"], { cwd, input: whole }).status).toBe(0);
  expect(readdirSync(cwd)).toEqual(["t.db"]);

  spawnSync(process.execPath, ["--import", KILL_AT_RENAME, BIN, "backup", "monday", "--database", "t.db"], {
    cwd,
    env: {},
  });
  expect(readdirSync(cwd).join()).toContain("telltale-partial");
  const [running, elsewhere, forgotten] = [
    partialPath("x"),
    "y.00000000-1.telltale-partial",
    "z.00000000-1.telltale-partial",
  ];
  for (const name of [running, elsewhere, forgotten]) writeFileSync(join(cwd, name), "");
  utimesSync(join(cwd, forgotten), 0, 0);
  expect(telltale(["backup", "tuesday", "--database", "t.db"], { cwd }).status).toBe(0);
  expect(readdirSync(cwd).sort()).toEqual(["t.db", "tuesday", running, elsewhere]);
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
