import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { BIN, folderWith, telltale } from "../../../test/e2e/telltale.js";
import { serve } from "../../../test/serve.js";

/** The built command, once it listens. */
async function start(args: string[], cwd: string, env: object = {}) {
  const child = spawn(process.execPath, [BIN, "serve", "--port", "0", ...args], { cwd, env: { HOME: cwd, ...env } });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  const log = [];
  const lines = createInterface(child.stdout).on("line", (line) => log.push(JSON.parse(line)));
  await Promise.race([once(lines, "line"), closed]);
  expect(log[0]).toMatchObject({ level: "info", msg: "listening" });
  return { child, closed, log, ...log[0] };
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

test.each(SIGNALS)("%s ends the streams, closes the store and exits with 0", async (signal) => {
  const home = folderWith();
  const { child, closed, log, url, database } = await start([], home, { TELLTALE_HOME: join(home, "data") });
  expect(database).toBe(join(home, "data", "telltale.db"));
  const stream = await fetch(`${url}/api/v1/stream`);
  child.kill(signal);
  expect(await stream.text()).toContain("retry:");
  expect(await closed).toEqual([0, null]);
  expect(log.map(({ msg }) => msg)).toEqual(["listening", "shutting down", "stopped"]);
  expect([existsSync(database), existsSync(`${database}-wal`)]).toEqual([true, false]);
});

test("flags outrank the environment, which outranks the file", async () => {
  const file = { server: { port: 1, database: "file.db" }, metrics: { errorRateWindow: 5, prefix: "shop" } };
  const cwd = folderWith({ "telltale.json": file });
  const env = { TELLTALE_DATABASE_URL: "env.db", TELLTALE_TOKEN: "all" };
  expect((await start([], cwd, env)).database).toBe("env.db");
  const flags = `--database flag.db --host localhost --retention 7d --metrics-addr 127.0.0.1:0 --metrics-error-rate-window 7
    --metrics-tool-repetition-threshold 4 --metrics-tool-repetition-window 1m --log-level debug`;
  const { url, database, metricsUrl, roles } = await start(flags.split(/\s+/), cwd, env);
  expect([database, roles, metricsUrl]).toEqual(["flag.db", ["admin"], expect.stringMatching(/\/metrics$/)]);
  const headers = { authorization: "Bearer all" };
  await fetch(`${url}/api/v1/processes`, { method: "POST", headers, body: '{"name":"a"}' });
  const { settings } = await (await fetch(`${url}/api/v1/processes/a/config`, { headers })).json();
  expect(settings.metrics).toMatchObject({
    prefix: "shop",
    errorRateWindow: 7,
    toolRepetitionThreshold: 4,
    toolRepetitionWindow: 60,
  });
});

test("it goes on when the reader of its log has gone", async () => {
  const { child, closed, url } = await start(["--log-level", "debug"], folderWith());
  child.stdout.destroy();
  for (let round = 0; round < 3; round++) expect((await fetch(`${url}/api/v1/health`)).status).toBe(200);
  child.kill("SIGTERM");
  expect(await closed).toEqual([0, null]);
});

test("a port that is taken is one clear line and exit 2", async () => {
  const { port } = new URL((await serve()).url);
  expect(telltale(["serve", "--port", port])).toEqual({
    status: 2,
    stdout: "",
    stderr: `error: Port ${port} on 127.0.0.1 is already in use. Choose another with --port or server.port.\n`,
  });
});

test.each([
  [["--port", "http"], "--port must be a whole number from 0 to 65535"],
  [["--retention", "long"], "--retention must be a duration"],
  [["--metrics-error-rate-window", "0"], "--metrics-error-rate-window must be"],
  [["--host", "0.0.0.0"], "needs a token"],
  [["--database", "notes.txt"], "is not a SQLite database"],
  [["--config", "missing.yaml"], "no such file"],
])("%j is refused with exit 2", (args, message) => {
  const cwd = folderWith({ "notes.txt": "Not a database, but worth keeping." });
  const { status, stderr } = telltale(["serve", "--port", "0", ...args], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toContain("internal fault");
});
