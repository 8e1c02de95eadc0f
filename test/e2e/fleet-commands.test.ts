import { expect, test } from "vitest";
import { outage } from "../outage.js";
import { startReceiver } from "../receivers.js";
import { deadUrl } from "../relay.js";
import { serve, stuckRun } from "../serve.js";
import { commandFor } from "./running-node.js";
import { folderWith } from "./telltale.js";

const COMMANDS = [
  ["status"],
  ["anomalies"],
  ["incidents"],
  ["silences"],
  ["pause", "orders"],
  ["resume", "orders"],
  ["import", "-"],
];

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
  expect(lines[1]).toMatch(/^sync +running +critical +0\.\d\d +0\.40 .* \d+s ago +low reliability/);
  expect(lines[2]).toMatch(/^orders +running +degraded .* 1 +\d+s ago +stuck$/);
  expect(lines[3]).toMatch(/^billing +running +healthy +1\.00/);
  expect(stdout).toContain("3 agents: 1 critical, 1 degraded, 1 healthy, 1 with unresolved incidents.");
  expect((await run(["status", "orders"])).stdout).toMatch(/^Incidents\n {2}\w{8} {2}open {2}medium .*\(search\)$/m);
  const { agents } = JSON.parse((await run(["status", "--format", "json"])).stdout);
  expect(agents.map(({ process }) => process.name)).toEqual(["sync", "orders", "billing"]);
  expect((await run(["status", "sync"])).stdout).toMatch(
    /3 ended.*crash rate +100%.*failures in a row +3.*stale memory +unmeasured.*last green check +never/s,
  );
});

test("status calls an agent with a false claim degraded, whatever its scores", async () => {
  const { run, request } = await fleet();
  await request("POST", "/api/v1/events", [
    { agent: "coder", type: "check", kind: "test", exitCode: 1 },
    { agent: "coder", type: "run_end", reply: "All tests pass." },
  ]);
  expect((await run(["status"])).stdout).toMatch(/^coder +running +degraded +1\.00 .*false_success$/m);
});

test("anomalies shows a time only if the trace had one", async () => {
  const { run, request } = await fleet();
  await request("POST", "/api/v1/events?import=true", stuckRun("archive", "r1"));
  expect((await run(["anomalies", "archive"])).stdout).toContain("(no time recorded · run r1");
  expect((await run(["anomalies", "orders"])).stdout).toMatch(/seen {6}\d{4}-.*\(\d+s ago · run r1/s);
});

test("anomalies gives advice, and --clear empties the list", async () => {
  const { run } = await fleet();
  expect((await run(["anomalies"])).stdout).toMatch(/orders {2}medium .* · open\n.*run r1.*advice {4}Check whether/s);
  const cleared = JSON.parse((await run(["anomalies", "orders", "--clear", "--format", "json"])).stdout);
  expect(cleared).toMatchObject({ count: 1, cleared: 1, anomalies: [{ agent: "orders", advice: expect.any(String) }] });
  expect(await run(["anomalies", "orders"])).toMatchObject({ status: 0, stdout: "No anomalies.\n" });
});

test("anomalies shows an outage as one entry, and its JSON has every anomaly", async () => {
  const { url, request } = await serve();
  await request("POST", "/api/v1/events", outage("shop", 200));
  const { stdout } = await commandFor(url)(["anomalies"]);
  expect(stdout).toMatch(/^shop {2}high {2}query_db fails: .*200 runs · 7 sessions.* in 1 incident, /s);
  expect(stdout.split("\n").length).toBeLessThan(15);
  const { anomalies, incidents } = JSON.parse((await commandFor(url)(["anomalies", "--format", "json"])).stdout);
  expect(anomalies.length).toBeGreaterThan(200);
  expect([...new Set(anomalies.map(({ incident }) => incident))]).toEqual(incidents.map(({ id }) => id));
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

test("pause and status say when nothing will obey a pause, and how to attach a guard", async () => {
  const { run, request } = await fleet();
  await request("POST", "/api/v1/events?import=true", stuckRun("past", "r1"));
  const { status, stdout } = await run(["pause", "past"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Marked past as paused\. Nothing will obey a pause: .* attach a guard: .*HealthMonitor/);
  expect((await run(["status"])).stdout).toMatch(/past +suspended \(not obeyed\)/);
  expect((await run(["status", "past"])).stdout).toContain("Nothing will obey a pause");
});

test.each(["status", "anomalies", "incidents", "pause", "resume"])("%s names the nearest agent", async (command) => {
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
  const [{ id }] = (await request("GET", "/api/v1/incidents")).body.items;
  const commands = [
    ["pause", evil, "--reason", evil],
    ["pause", evil],
    ["status"],
    ["status", evil],
    ["status", "ab"],
    ["anomalies"],
    ["anomalies", "--format", "json"],
    ["resume", evil],
    ["incidents"],
    ["incidents", "ack", id, "--note", evil],
    ["silences", "add", "--tool", evil, "--for", "1h", "--reason", evil],
    ["silences"],
    ["incidents", "show", id],
    ["incidents", "false-alarm", id],
    ["incidents", "labels"],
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
