import { afterEach, describe, expect, test, vi } from "vitest";
import { HealthMonitor } from "../monitor/health-monitor.js";
import { LineRelay } from "./line-relay.js";
import { McpWatch } from "./mcp-watch.js";

afterEach(() => void vi.useRealTimers());

const request = (id: unknown, name = "search", more: object = {}) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, ...more },
});
const response = (id: unknown, text = "green", more: object = {}) => ({
  jsonrpc: "2.0",
  id,
  result: { content: [{ type: "text", text }], ...more },
});

const relayOf = (watch) =>
  new LineRelay(
    () => undefined,
    8,
    () => watch.noteUnseenAnswer(),
    () => watch.releaseRefusals(),
  );

function watching() {
  const monitor = new HealthMonitor({ logger: null, autoTick: false });
  const answers: string[] = [];
  const names: unknown[] = [];
  const createMonitor = (name: unknown) => names.push(name) && monitor;
  const watch = new McpWatch({ createMonitor, idleSeconds: 60, answer: (line) => answers.push(line) });
  const asLine = (message: unknown) => (typeof message === "string" ? message : `${JSON.stringify(message)}\n`);
  const ask = (message: unknown) => watch.fromClient(asLine(message));
  const tell = (message: unknown) => watch.fromServer(asLine(message));
  const repeat = (count: number, name?: string) =>
    Array.from({ length: count }, (_, id) => ask(request(id, name)) ?? tell(response(id)));
  return { watch, monitor, answers, names, ask, tell, repeat, types: () => Object.keys(monitor.failureStats().byType) };
}

test("after an answer too long to read, the guard starts afresh, and still works", () => {
  const { watch, ask, repeat } = watching();
  repeat(4);
  ask(request("long", "export"));
  relayOf(watch).write(`${JSON.stringify(response("long"))}\n`);
  expect(repeat(3).map((edited) => edited?.includes("3 times in a row"))).toEqual([undefined, undefined, true]);
});

test("a nudge is added to the result's content, and every other byte stays", () => {
  const { ask, tell } = watching();
  const line = (id: number, extra = "") =>
    `{ "result": {"structuredContent": {"content": [], "n": 12345678901234567890123}, "content" : [ {"type":"text","text":"a]\\"b"} ${extra}] }, "id": ${id} }\r\n`;
  const edited = [1, 2, 3].map((id) => ask(request(id)) ?? tell(line(id)));
  const nudge = JSON.parse(edited[2]).result.content[1];
  expect(nudge.text).toContain("3 times in a row");
  expect(edited).toEqual([undefined, undefined, line(3, `,${JSON.stringify(nudge)}`)]);
});

test.each(['"7"', "7", "12345678901234567890123"])(
  "a blocked call is answered as a tool error under its own id %s",
  (id) => {
    const { ask, repeat, answers } = watching();
    repeat(4);
    expect(ask(`{"params":{"name":"search","id":1},"id": ${id},"method":"tools/call"}\n`)).toBe("");
    expect(answers[0]).toContain(`"id":${id},`);
    expect(JSON.parse(answers[0]).result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("blocked") }],
    });
  },
);

test("a stop lasts until an idle gap has ended the run", () => {
  vi.useFakeTimers();
  const { ask, repeat, answers, monitor } = watching();
  repeat(7);
  vi.advanceTimersByTime(59_000);
  expect(ask(request(8, "other"))).toBe("");
  expect(answers.at(-1)).toContain("until none has come for 1m");
  vi.advanceTimersByTime(60_000);
  expect(monitor.scorecard().signals).toMatchObject({ runs: 1, crashRate: 1 });
  expect(ask(request(9))).toBeUndefined();
});

test("a long call is no idle gap", () => {
  vi.useFakeTimers();
  const { ask, repeat, monitor } = watching();
  repeat(1);
  ask(request(5));
  vi.advanceTimersByTime(600_000);
  expect(monitor.scorecard().signals.runs).toBe(0);
});

test("tool kinds come from the annotations on every page of the list, and the name from the server", () => {
  const run = (annotations: object) => {
    const { ask, tell, types, names } = watching();
    tell({ id: "a", result: { serverInfo: { name: "post" } } });
    tell({ id: "b", result: { tools: [{ name: "send_preview", annotations }], nextCursor: "2" } });
    tell({ id: "c", result: { tools: [{ name: "other" }] } });
    for (const id of [1, 2, 3]) ask(request(id, "send_preview")) ?? tell(response(id, `receipt ${id}`));
    return [...names, ...types()];
  };
  expect(run({ readOnlyHint: true })).toEqual(["post"]);
  expect(run({ readOnlyHint: false })).toEqual(["post", "missing_approval", "duplicate_action"]);
});

test("a tool's error and a protocol error both count as failures, and a cancelled call does not", () => {
  const { ask, tell, monitor } = watching();
  for (const id of [1, 2, 3, 4]) ask(request(id, `tool${id}`));
  tell(response(1, "nope", { isError: true }));
  tell({ id: 2, error: { code: -32602, message: "Unknown tool" } });
  ask({ method: "notifications/cancelled", params: { requestId: 3 } });
  tell({ id: 4, method: "sampling/createMessage", error: {} });
  tell(response("4", "for another request", { isError: true }));
  tell(response(4));
  expect(monitor.progress().toolErrorRate).toBe(2 / 3);
});

test("calls that overlap are one attempt", () => {
  const { ask, tell, types } = watching();
  for (const id of [1, 2, 3, 4, 5]) ask(request(id));
  for (const id of [5, 4, 3, 2, 1]) tell(response(id));
  expect(types()).toEqual([]);
});

test("going on with a call that asked for input is no repeat", () => {
  const { ask, tell, types, watch, monitor } = watching();
  for (let id = 0; id < 6; id++) {
    expect(ask(request(id, "book", id === 0 ? {} : { requestState: "s" }))).toBeUndefined();
    tell(id < 5 ? { id, result: { resultType: "input_required", requestState: "s" } } : response(id));
  }
  watch.end(undefined);
  expect([types(), monitor.scorecard().signals.toolCallRatio]).toEqual([[], 1]);
});

describe("a JSON-RPC batch", () => {
  const ping = { jsonrpc: "2.0", id: "p", method: "ping" };
  const pong = { jsonrpc: "2.0", id: "p", result: {} };
  const refusal = (id: number) => ({ jsonrpc: "2.0", id, result: expect.objectContaining({ isError: true }) });

  test("has its calls nudged", () => {
    const { ask, tell } = watching();
    const edited = [1, 2, 3].map((id) => ask([ping, request(id)]) ?? tell([response("x"), response(id)]));
    expect(JSON.parse(edited[2]).map(({ result }) => result.content.length)).toEqual([1, 2]);
  });

  test("loses its refused call, keeps the rest as written, and is answered in one list", () => {
    const { ask, tell, repeat, answers } = watching();
    repeat(4);
    const rest = '{"id": "p", "method": "ping", "params": {"n": 12345678901234567890123, "s": "],"}}';
    expect(ask(`[ 7, ${JSON.stringify(request(5))} , ${rest} ]\n`)).toBe(`[7,${rest}]\n`);
    expect(tell([{ id: "p", method: "ping" }])).toBeUndefined();
    expect(JSON.parse(tell([pong]))).toEqual([pong, refusal(5)]);
    expect(answers).toEqual([]);
  });

  test("with no other request is answered at once, and counts as one attempt", () => {
    const { ask, repeat, answers } = watching();
    repeat(4);
    expect(ask([5, 6, 7, 8].map((id) => request(id)))).toBe("");
    expect(JSON.parse(answers[0])).toEqual([5, 6, 7, 8].map(refusal));
    expect(answers[0]).not.toContain("Telltale stopped");
    const note = { method: "notifications/roots/list_changed" };
    expect(JSON.parse(ask([request(9), note]))).toEqual([note]);
    expect(JSON.parse(answers[1])).toEqual([refusal(9)]);
  });

  test.each([
    ["answers one by one", ({ tell }) => tell(pong)],
    ["takes no batches", ({ tell }) => tell({ id: null, error: { code: -32600 } })],
    ["need not answer", ({ ask }) => ask({ method: "notifications/cancelled", params: { requestId: "p" } })],
    ["sends a line too long to read", ({ watch }) => relayOf(watch).write(`${"x".repeat(99)}\n`)],
    ["ends", ({ watch }) => relayOf(watch).end().toArray()],
  ])("gets its refusal when the server %s", async (_, act) => {
    const scene = watching();
    scene.repeat(4);
    scene.ask([request(5), ping]);
    expect(scene.answers).toEqual([]);
    await act(scene);
    expect(scene.answers.map((line) => JSON.parse(line))).toEqual([[refusal(5)]]);
  });
});

describe("a task", () => {
  const green = response(0).result;
  const question = (method: string, taskId: string) => ({ id: `${method} ${taskId}`, method, params: { taskId } });

  function withTasks(protocol = "2025-11-25") {
    const scene = watching();
    const { ask, tell } = scene;
    const start = (taskId: string, name = "build", more = {}) => {
      const task = { taskId, status: "working", ...more };
      const isOld = protocol === "2025-11-25";
      const result = isOld ? { task } : { resultType: "task", ...task };
      return ask(request(taskId, name, isOld ? { task: {} } : {})) ?? tell({ id: taskId, result });
    };
    const exchange = (method: string, taskId: string, answer: object) =>
      ask(question(method, taskId)) ?? tell({ id: `${method} ${taskId}`, ...answer });
    const poll = (taskId: string, status: string, more = {}) =>
      exchange("tasks/get", taskId, { result: { taskId, status, ...more } });
    const fetch = (taskId: string, result = green) =>
      exchange("tasks/result", taskId, { result: { ...result, _meta: { related: taskId } } });
    return { ...scene, start, exchange, poll, fetch };
  }

  test("has its result from tasks/result, which carries the nudge each time it is fetched", () => {
    const { start, poll, fetch } = withTasks();
    const edited = ["a", "b", "c"].map((id) => start(id) ?? poll(id, "working") ?? poll(id, "completed") ?? fetch(id));
    expect(edited).toEqual([undefined, undefined, expect.stringContaining("3 times in a row")]);
    expect(JSON.parse(edited[2]).result.content).toHaveLength(2);
    expect(fetch("c")).toBe(edited[2]);
  });

  test("of the later protocol has its result in tasks/get, or in a notification", () => {
    const { start, poll, tell } = withTasks("2026-07-28");
    const polled = ["a", "b", "c"].map((id) => start(id) ?? poll(id, "completed", { result: green }));
    expect(JSON.parse(polled[2]).result.result.content[1].text).toContain("3 times in a row");
    start("d");
    const told = tell({ method: "notifications/tasks", params: { taskId: "d", status: "completed", result: green } });
    expect(JSON.parse(told).params.result.content[1].text).toContain("4 times in a row");
    expect(start("e")).toBe("");
  });

  test("that is polled for an hour is one call, and has not stalled", () => {
    vi.useFakeTimers();
    const { start, poll, fetch, watch, monitor, types } = withTasks();
    start("a", "build", { pollInterval: 90_000 });
    for (let count = 0; count < 40; count++) {
      vi.advanceTimersByTime(90_000);
      expect(poll("a", "working", { pollInterval: 90_000 })).toBeUndefined();
      monitor.tick();
    }
    expect(monitor.scorecard().signals.runs).toBe(0);
    fetch("a");
    watch.end(undefined);
    expect([types(), monitor.scorecard().signals]).toMatchObject([[], { runs: 1, toolCallRatio: 1 }]);
  });

  test("keeps the run open while its result is awaited, and not once it is abandoned", () => {
    vi.useFakeTimers();
    const { start, ask, monitor } = withTasks();
    start("a");
    ask(question("tasks/result", "a"));
    vi.advanceTimersByTime(600_000);
    expect(monitor.scorecard().signals.runs).toBe(0);
    ask({ method: "notifications/cancelled", params: { requestId: "tasks/result a" } });
    vi.advanceTimersByTime(60_000);
    expect(monitor.scorecard().signals).toMatchObject({ runs: 1, crashRate: 0 });
  });

  const error = { code: -32603, message: "The builder is down" };
  test.each([
    ["gives a tool's error", 1 / 2, ({ fetch }) => fetch("a", { ...green, isError: true })],
    ["gives a protocol error", 1 / 2, ({ exchange }) => exchange("tasks/result", "a", { error })],
    ["fails, and is not fetched", 1 / 2, ({ poll }) => poll("a", "failed")],
    ["fails with its error", 1 / 2, ({ poll }) => poll("a", "failed", { error })],
    ["has expired", 1 / 2, ({ exchange }) => exchange("tasks/get", "a", { error: { code: -32602 } })],
    ["outlives a poll's error", 0, ({ exchange, fetch }) => exchange("tasks/get", "a", { error }) ?? fetch("a")],
    [
      "is cancelled by the server",
      0,
      ({ poll, exchange }) => poll("a", "cancelled") ?? exchange("tasks/result", "a", { error }),
    ],
    [
      "is cancelled by the client",
      0,
      ({ ask, exchange }) => ask(question("tasks/cancel", "a")) ?? exchange("tasks/result", "a", { error }),
    ],
  ])("that %s makes an error rate of %d beside a good call", (_, rate, act) => {
    const scene = withTasks();
    scene.start("a");
    act(scene);
    scene.repeat(1);
    expect(scene.monitor.progress().toolErrorRate).toBe(rate);
  });

  test("that has failed is judged by its result, if the client fetches that", () => {
    const { start, poll, fetch, monitor } = withTasks();
    const red = response(0, "Type error in cart.ts", { isError: true }).result;
    for (const id of ["a", "b", "c"]) start(id) ?? poll(id, "failed") ?? fetch(id, red);
    expect(JSON.stringify(monitor.anomalies)).toContain("Type error in cart.ts");
  });

  test("beside others of its kind is one attempt, and hides no loop of other calls", () => {
    const { start, fetch, repeat, types } = withTasks();
    const ids = ["a", "b", "c", "d", "e", "f"];
    expect([...ids.map((id) => start(id)), ...ids.map((id) => fetch(id))].filter((line) => line !== undefined)).toEqual(
      [],
    );
    expect(types()).toEqual([]);
    start("long", "deploy");
    expect(repeat(6).at(-1)).toBe("");
  });

  test("that is refused is the proxy's own, and the server is never asked about it", () => {
    const { start, fetch, ask, answers } = withTasks();
    for (const id of ["a", "b", "c", "d", "e"]) start(id) ?? fetch(id);
    const { taskId } = JSON.parse(answers[0]).result.task;
    for (const method of ["tasks/get", "tasks/result", "tasks/cancel"]) expect(ask(question(method, taskId))).toBe("");
    expect(answers.slice(1).map((line) => JSON.parse(line))).toMatchObject([
      { result: { taskId, status: "completed" } },
      { result: { isError: true, content: [{ text: expect.stringContaining("blocked") }] } },
      { error: { code: -32602 } },
    ]);
  });

  test("fails with its server", () => {
    const { start, watch, monitor } = withTasks();
    start("a");
    watch.end("the MCP server ended with exit code 1");
    expect(monitor.progress().toolErrorRate).toBe(1);
  });
});

test("a server that dies fails its open calls and the run", () => {
  const { ask, watch, monitor } = watching();
  ask(request(1));
  watch.end("the MCP server ended with exit code 1");
  expect([monitor.progress().toolErrorRate, monitor.scorecard().signals.crashRate]).toEqual([1, 1]);
});

test("the relay keeps bytes as they are, and inserts nothing into the middle of a long line", async () => {
  const seen: string[] = [];
  const relay = new LineRelay((line) => (seen.push(line) && line === "drop\n" ? "" : undefined), 8);
  const odd = Buffer.from([0xff, 0xfe, 0x0a]);
  for (const chunk of ["on", "e\r\ndrop\n", odd, "a long line"]) relay.write(chunk);
  relay.insert("ours\n");
  relay.end(" ends\nlast");
  const expected = Buffer.concat([Buffer.from("one\r\n"), odd, Buffer.from("a long line ends\nours\nlast")]);
  expect(Buffer.concat(await relay.toArray())).toEqual(expected);
  expect(seen).toEqual(["one\r\n", "drop\n", odd.toString(), "last"]);
});
