import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { BIN, folderWith, ROOT, telltale } from "./telltale.js";

const node = async (...args) => (await promisify(execFile)(process.execPath, args, { cwd: ROOT, env: {} })).stdout;
const ECHO = { name: "echo", command: [process.execPath, "-e", "process.stdin.pipe(process.stdout)"] };

test("the walk-through runs without a key", async () => {
  expect((await node("examples/walk-through.mjs")).split("\n")).toEqual([
    "Run 1: running, anomalies: 0",
    "Run 2: running, anomalies: 0",
    "  health.anomaly: empty_response",
    "Run 3: suspended, anomalies: 1",
    expect.stringMatching(/^Why: .*3/),
    "Its last reply: OK.",
    "Anomalies cleared: 1",
    "  health.recovered",
    "Run 4: running, anomalies: 0",
    "",
  ]);
});

test("the page's first example is paused with one trigger left", async () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs", "runtime.md"), "utf8"));
  expect(await node("--input-type=module", "-e", code)).toMatch(/^empty_response: .*\nsuspended 1\n$/);
});

test("serve runs a manifest, and ends cleanly with a schedule waiting", async () => {
  const cwd = folderWith({ "echo.agent": { ...ECHO, triggers: [{ interval: "1h" }] } });
  const child = spawn(process.execPath, [BIN, "serve", "echo.agent", "--port", "0"], { cwd, env: { HOME: cwd } });
  const closed = once(child, "close");
  onTestFinished(async () => void (child.kill("SIGKILL") && (await closed)));
  const log = [];
  createInterface(child.stdout).on("line", (line) => log.push(JSON.parse(line)));
  const wait = (check) => vi.waitFor(check, { timeout: 50_000 });
  const client = new OrchestrationClient({ url: await wait(() => log.find(({ url }) => url).url) });
  await client.triggerProcess("echo", { payload: "blue mugs" });
  await wait(async () => {
    const { entries } = await client.getJournal("echo", { type: "invocation_result" });
    expect(entries).toMatchObject([{ data: { status: "ok", response: expect.stringContaining("blue mugs") } }]);
  });
  child.kill("SIGTERM");
  expect(await closed).toEqual([0, null]);
});

test.each([
  ["name: b\nmodel: openai:m\nconcurency: 2\n", /b\.agent:3: concurency/],
  ["name: b\nmodel: openai:m\n", /"b".*OPENAI_API_KEY/],
  [ECHO, /b\.agent.*"echo"/],
])("a manifest with a mistake starts nothing: %j", (manifest, message) => {
  const cwd = folderWith({ "a.agent": ECHO, "b.agent": manifest });
  const { status, stderr } = telltale(["serve", "a.agent", "b.agent", "--port", "0", "--database", "t.db"], { cwd });
  expect([status, stderr, existsSync(join(cwd, "t.db"))]).toEqual([2, expect.stringMatching(message), false]);
});
