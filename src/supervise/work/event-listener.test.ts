import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_LIMITS } from "../../core/events/limits.js";
import { HealthMonitor } from "../../guard/monitor/health-monitor.js";
import { listenForEvents } from "./event-listener.js";
import { RunFeed } from "./run-feed.js";

const CALL = { type: "tool_call", tool: "search", args: { q: "mug" } };
const RESULT = { type: "tool_result", output: [] };
const rounds = (count, more = {}) =>
  Array.from({ length: count }, () => [CALL, RESULT].map((event) => ({ ...event, ...more }))).flat();

function watching() {
  const seen = [];
  const spy = { id: "spy", severity: "low", summary: "Sees all.", on: { anyEvent: (event) => void seen.push(event) } };
  const monitor = new HealthMonitor({ agent: "worker", logger: null, autoTick: false, customDetectors: [spy] });
  return { monitor, seen };
}

async function listening({ monitor, seen } = watching(), id = "r1") {
  const run = monitor.startRun({ run: id });
  const feed = new RunFeed("worker", run, DEFAULT_LIMITS);
  const listener = await listenForEvents((inputs) => feed.take(inputs), { ...DEFAULT_LIMITS, maxLineBytes: 100_000 });
  onTestFinished(listener.close);
  const post = async (body, { token = listener.token, path = "/api/v1/events" } = {}) => {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(listener.url + path, { method: "POST", headers, body });
    return { status: response.status, ...(await response.json()) };
  };
  return { run, feed, listener, seen, post, send: (events) => post(JSON.stringify(events)) };
}

test("takes an event, an array, lines and gzip", async () => {
  const { post } = await listening();
  const line = '{"type":"heartbeat"}';
  const bodies = [`\ufeff${line}`, `[${line},${line}]`, `${line}\r\n\r\n${line}\r\n${line}\r\n`, gzipSync(line)];
  expect((await Promise.all(bodies.map((body) => post(body)))).map(({ accepted }) => accepted)).toEqual([1, 2, 3, 1]);
});

test("a bad event is rejected alone", async () => {
  const { post } = await listening();
  const answer = await post('{"type":"tool_call"}\n{oops\n{"type":"toolcall"}\n{"type":"heartbeat"}');
  expect(answer.accepted).toBe(1);
  expect(answer.rejected.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('"tool" is missing'),
    expect.stringContaining("not valid JSON"),
    expect.stringContaining('did you mean "tool_call"?'),
  ]);
});

test("a wrong token, route or body records nothing", async () => {
  const { post, seen } = await listening();
  const body = JSON.stringify(CALL);
  const answers = await Promise.all([
    post(body, { token: "stale" }),
    post(body, { path: "/v1/traces" }),
    post(""),
    post(body + " ".repeat(100_000)),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 404, 400, 413]);
  expect(seen.map(({ type }) => type)).toEqual(["run_start"]);
});

test("a finding is told once, and a retry hears the same verdict", async () => {
  const { send } = await listening();
  const events = rounds(3).map((event, id) => ({ ...event, id }));
  const first = await send(events);
  expect(first).toMatchObject({ findings: [{ type: "stuck" }], verdicts: [{ index: 5, action: "nudge", run: "r1" }] });
  expect(await send(events)).toMatchObject({ accepted: 0, duplicate: 6, findings: [], verdicts: first.verdicts });
});

test("ids may repeat from one run to the next", async () => {
  const watched = watching();
  for (const id of ["r1", "r2"]) {
    const { send, feed, run } = await listening(watched, id);
    await send({ ...CALL, id: "1", run: "helper" });
    feed.close();
    run.end();
  }
  const ofType = (wanted) => watched.seen.filter(({ type }) => type === wanted);
  expect(ofType("tool_call").map(({ run }) => run)).toEqual(["r1:1:helper", "r2:1:helper"]);
  expect(ofType("run_end").map(({ status }) => status)).toEqual(["cancelled", "ok", "cancelled", "ok"]);
});

test("the program cannot start or end its own run", async () => {
  const { send, seen } = await listening();
  await send([{ type: "run_start" }, { type: "run_end", run: "r1" }, { type: "decision", action: "go on" }]);
  expect(seen.map(({ type }) => type)).toEqual(["run_start", "decision"]);
});

test("a refused call gets one result, if the program sends it too", async () => {
  const { send, seen } = await listening();
  await send([...rounds(4), CALL, { type: "tool_result", blocked: true }, { type: "compaction" }]);
  expect(seen.filter(({ blocked }) => blocked)).toHaveLength(1);
});

test("the library can forward to it, and its run is a subagent's", async () => {
  const { listener, seen } = await listening();
  const inner = new HealthMonitor({ url: listener.url, token: listener.token, agent: "worker", autoTick: false });
  const run = inner.startRun();
  run.toolCall("search", { q: "mug" }).result([]);
  run.end({ reply: "No mugs are left." });
  await inner.close();
  expect(seen.slice(1)).toMatchObject([
    { type: "run_start", parent: "r1" },
    CALL,
    RESULT,
    { type: "run_end", reply: "No mugs are left." },
  ]);
});
