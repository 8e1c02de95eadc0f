import { expect, test } from "vitest";
import { startReceiver } from "../receivers.js";
import { deadUrl } from "../relay.js";
import { serve, stuckRun } from "../serve.js";
import { commandFor } from "./running-node.js";
import { folderWith } from "./telltale.js";

const COMMANDS = [["status"], ["anomalies"], ["pause", "orders"], ["resume", "orders"], ["import", "-"]];

async function fleet() {
  const { url, request } = await serve();
  const failed = ["r1", "r2", "r3"].map((run) => ({ type: "run_end", agent: "sync", run, status: "error" }));
  await request("POST", "/api/v1/events", [
    { type: "run_end", agent: "billing" },
    ...stuckRun("orders", "r1"),
    ...failed,
  ]);
  return { request, run: commandFor(url) };
}

test("status lists the worst first, and one agent in detail", async () => {
  const { run } = await fleet();
  const { status, stdout } = await run(["status"]);
  const lines = stdout.split("\n");
  expect(status).toBe(0);
  expect(lines[1]).toMatch(/^sync +running +degraded +0\.\d\d +0\.40 .* \d+s ago +low reliability/);
  expect(lines[2]).toMatch(/^orders .* 1 +\d+s ago +stuck$/);
  expect(lines[3]).toMatch(/^billing +running +healthy +1\.00/);
  const { agents } = JSON.parse((await run(["status", "--format", "json"])).stdout);
  expect(agents.map(({ process }) => process.name)).toEqual(["sync", "orders", "billing"]);
  expect((await run(["status", "sync"])).stdout).toMatch(
    /3 ended.*crash rate +100%.*failures in a row +3.*stale memory +unmeasured.*last green check +never/s,
  );
});

test("status puts a high open anomaly before a degraded score", async () => {
  const { run, request } = await fleet();
  await request("POST", "/api/v1/events", [
    { agent: "coder", type: "check", kind: "test", exitCode: 1 },
    { agent: "coder", type: "run_end", reply: "All tests pass." },
  ]);
  expect((await run(["status"])).stdout).toMatch(/^coder +running +healthy .*false_success\nsync +running +degraded/m);
});

test("anomalies shows a time only if the trace had one", async () => {
  const { run, request } = await fleet();
  await request("POST", "/api/v1/events?import=true", stuckRun("archive", "r1"));
  expect((await run(["anomalies", "archive"])).stdout).toContain("where   no time recorded · run r1");
  expect((await run(["anomalies", "orders"])).stdout).toMatch(/where {3}\d{4}-\S+ \(\d+s ago\) · run r1/);
});

test("anomalies gives advice, and --clear empties the list", async () => {
  const { run } = await fleet();
  expect((await run(["anomalies"])).stdout).toMatch(
    /orders {2}medium {2}stuck {2}open\n.*run r1.*advice {2}Check whether/s,
  );
  const cleared = JSON.parse((await run(["anomalies", "orders", "--clear", "--format", "json"])).stdout);
  expect(cleared).toMatchObject({ count: 1, cleared: 1, anomalies: [{ agent: "orders", advice: expect.any(String) }] });
  expect(await run(["anomalies", "orders"])).toMatchObject({ status: 0, stdout: "No anomalies.\n" });
});

test("pause and resume change the state, and say when there was nothing to change", async () => {
  const { run, request } = await fleet();
  const state = async () => (await request("GET", "/api/v1/processes/orders")).body;
  expect((await run(["pause", "orders", "--reason", "bad deploy"])).stdout).toContain("Paused orders.");
  expect(await state()).toMatchObject({ state: "suspended", suspended_reason: "bad deploy" });
  expect((await run(["pause", "orders"])).stdout).toBe("orders was paused already (bad deploy).\n");
  expect((await run(["resume", "orders"])).stdout).toBe("Resumed orders.\n");
  expect((await state()).state).toBe("running");
  expect((await run(["resume", "orders"])).stdout).toBe("orders was not paused.\n");
});

test.each(["status", "anomalies", "pause", "resume"])("%s names the nearest agent", async (command) => {
  const { run } = await fleet();
  const stderr = 'error: There is no agent "ordres"; the nearest is "orders".\n';
  expect(await run([command, "ordres"])).toEqual({ status: 2, stdout: "", stderr });
});

test.each(COMMANDS)("%s exits with 2 when the server at --url is not there", async (...args) => {
  const url = await deadUrl();
  const { status, stdout, stderr } = await commandFor((await serve()).url)([...args, "--url", url]);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(`${url} cannot be reached`);
});

test("the token comes from TELLTALE_TOKEN, and is never shown", async () => {
  const run = commandFor((await serve({ server: { tokens: { read: "read-0123456789" } } })).url);
  expect((await run(["status"])).stderr).toMatch(/needs a token.*TELLTALE_TOKEN/);
  expect((await run(["status"], { env: { TELLTALE_TOKEN: "wrong-0123456789" } })).stderr).toMatch(
    /^\D*[\d.:]+\D*know the token\D*$/,
  );
  const env = { TELLTALE_TOKEN: "read-0123456789" };
  expect((await run(["status"], { env })).stdout).toContain("no agents yet");
  expect(await run(["import", "-"], { env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("admin token"),
  });
});

test("an agent's text never reaches the terminal as control characters", async () => {
  const { url, request } = await serve();
  const evil = "a\u001b]0;x\u0007\r\u009b\u202eb";
  await request("POST", "/api/v1/events", stuckRun(evil, evil, { tool: evil, output: evil }));
  const commands = [
    ["pause", evil, "--reason", evil],
    ["pause", evil],
    ["status"],
    ["status", evil],
    ["status", "ab"],
    ["anomalies"],
    ["anomalies", "--format", "json"],
    ["resume", evil],
  ];
  for (const args of commands) {
    const { stdout, stderr } = await commandFor(url)(args);
    expect(stdout + stderr).toContain("a\\u001b]");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test("notify test reaches the destination that is named", async () => {
  const { url, requests } = await startReceiver();
  const notifications = [
    { name: "on-call", url },
    { name: "archive", url: `${url}/archive` },
  ];
  const cwd = folderWith({ "alerts.json": { notifications } });
  const result = await commandFor(url, { cwd })([
    "notify",
    "test",
    "--config",
    "alerts.json",
    "--destination",
    "on-call",
  ]);
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining("1 of 1 destination") });
  expect(requests.map(({ path }) => path)).toEqual(["/"]);
});
