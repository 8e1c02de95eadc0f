import { describe, expect, test } from "vitest";
import { revokedProxy } from "../../../test/awkward-values.js";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { DEFAULT_LIMITS } from "./limits.js";
import { parseEvent } from "./parse-event.js";

const eventOf = (input: object) => parseEvent(input).event;

test.each([
  { type: "run_start", input: "Hello", parent: "r0", trigger: { cron: "daily" } },
  { type: "run_end", status: "error", reply: "", error: "down", willRetry: true },
  { type: "user_message", text: "Go on" },
  { type: "model_response", text: "a", reasoning: "b", model: "m", finishReason: "stop", settings: { seed: 1 } },
  { type: "model_response", inputTokens: 1, outputTokens: 2, maxTokens: 3, costUsd: 0.5 },
  { type: "tool_call", tool: "search", args: [1, null], call: "c1", batch: "b1" },
  { type: "tool_result", call: "c1", output: null, ok: false, exitCode: -9, blocked: false },
  { type: "decision", action: "buy", reasoning: "cheap", input: { id: 1 } },
  { type: "guardrail", action: "buy", allowed: false, intent: "mugs", reason: "dear", call: "c1" },
  { type: "approval_request", action: "buy", call: "c1" },
  { type: "retrieval", source: "docs", score: -0.2, content: { similarity_score: 0.4 } },
  { type: "prompt", text: "" },
  { type: "handoff", to: "billing", context: { order: 1 } },
  { type: "compaction" },
  { type: "check", kind: "lint", exitCode: 1, failures: 2 },
  { type: "memory", op: "write", key: "name", contradiction: true },
  { type: "memory", op: "snapshot", entries: 10, stale: 2 },
  { type: "error", message: "oops" },
  { type: "heartbeat", agent: "a", run: "r", id: "e", session: "s", time: 1_772_442_000_000 },
])("a valid $type stays as it is", (event) => {
  expect(parseEvent(event)).toEqual({ event });
});

test("fields may be in snake_case, and payloads and names are never re-cased", () => {
  expect(eventOf({ type: "run_end", will_retry: true })).toEqual({ type: "run_end", willRetry: true });
  const call = { type: "tool_call", tool: "find_User", args: { user_id: 1, exit_code: 2 } };
  expect(eventOf(call)).toEqual(call);
});

test("unknown fields and types are kept, and a near miss earns a warning", () => {
  const own = { type: "deploy", exit_code: 1, target: { region: "eu" } };
  expect(parseEvent(own)).toEqual({ event: own });
  expect(eventOf({ type: "compaction", my_field: 1 })).toEqual({ type: "compaction", my_field: 1 });
  for (const type of ["toolCall", "tool_cal", "TOOL-CALL"]) {
    expect(parseEvent({ type })).toEqual({ event: { type }, warning: expect.stringContaining('mean "tool_call"?') });
  }
});

test("values are read as other writers spell them", () => {
  const written = { type: " tool_result ", run: 7, call: 9n, ok: "False", exit_code: "2", time: new Date(5) };
  expect(eventOf(written)).toEqual({ type: "tool_result", run: "7", call: "9", ok: false, exitCode: 2, time: 5 });
  expect(eventOf({ type: "run_end", status: "Canceled", error: new RangeError("far"), reply: { a: 1 } })).toEqual({
    type: "run_end",
    status: "cancelled",
    error: "RangeError: far",
    reply: '{"a":1}',
  });
});

test("what means 'not set' is absent, and costs the event nothing else", () => {
  const usage = { inputTokens: Number.NaN, outputTokens: 5, costUsd: -1, maxTokens: "", text: null, run: "" };
  expect(eventOf({ type: "model_response", ...usage })).toEqual({ type: "model_response", outputTokens: 5 });
  expect(eventOf({ type: "tool_result", output: new ReadableStream() })).toEqual({ type: "tool_result" });
});

test("the event is a copy", () => {
  const args = { tags: ["a"] };
  const event = eventOf({ type: "tool_call", tool: "tag", args });
  args.tags.push("b");
  expect(event.args).toEqual({ tags: ["a"] });
});

describe("a refusal names the cause", () => {
  test.each([
    [[1], "an event must be an object, not [1]"],
    [null, "an event must be an object, not null"],
    [{ tool: "a" }, 'an event needs a "type"'],
    [{ type: "tool_call" }, 'tool_call: "tool" is missing'],
    [{ type: "guardrail", action: "buy" }, '"allowed" is missing'],
    [{ type: "run_end", status: "done" }, '"status" must be one of ok, error, stopped, cancelled, not "done"'],
    [{ type: "tool_result", exit_code: "one" }, '"exit_code" must be a number, not "one"'],
    [{ type: "tool_result", ok: "maybe" }, '"ok" must be true or false'],
    [{ type: "heartbeat", time: "03/02/2026" }, '"time" must be a time such as'],
    [{ type: "heartbeat", run: "r".repeat(201) }, "at most 200 characters (limits.maxNameLength)"],
    [{ type: "t".repeat(201) }, "at most 200 characters"],
  ])("%j", (input, cause) => {
    expect(parseEvent(input)).toEqual({ problem: expect.stringContaining(cause) });
  });

  test("without showing a secret, and without a throw", () => {
    expect(parseEvent({ type: "tool_result", ok: FAKE_KEY }).problem).toContain('not "[masked]"');
    expect(parseEvent(revokedProxy()).problem).toContain("must be an object");
    expect(parseEvent({ type: "heartbeat", time: revokedProxy() }).problem).toContain("must be a time");
  });
});

test("the limits are exact, and can be changed", () => {
  expect(parseEvent({ type: "heartbeat", run: "r".repeat(200) }).problem).toBeUndefined();
  const limits = { ...DEFAULT_LIMITS, maxNameLength: 300, maxDepth: 1 };
  const { event } = parseEvent({ type: "tool_call", tool: "t".repeat(300), args: [[1]] }, limits);
  expect(event.args).toEqual(["[too deep]"]);
});
