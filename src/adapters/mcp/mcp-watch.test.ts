import { afterEach, expect, test, vi } from "vitest";
import { HealthMonitor } from "../../monitor/health-monitor.js";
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

test("calls in a list of messages are nudged, and never taken out of it", () => {
  const { ask, tell } = watching();
  const edited = [1, 2, 3, 4, 5].map(
    (id) => ask([{ method: "ping" }, request(id)]) ?? tell([response("x"), response(id)]),
  );
  expect(JSON.parse(edited[4]).map(({ result }) => result.content.length)).toEqual([1, 2]);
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
