import { expect, it } from "vitest";
import { readTrace } from "../../../../test/read-trace.js";
import { readTranscripts as read } from "../../../../test/read-transcripts.js";
import { openaiResponses } from "./openai-responses.js";

const user = (content) => ({ role: "user", content });
const say = (text, phase?) => ({ type: "message", role: "assistant", phase, content: [{ type: "output_text", text }] });
const call = (id, args = '{"q":"mug"}') => ({
  type: "function_call",
  id: "fc",
  call_id: id,
  name: "find",
  arguments: args,
});
const output = (id, output: unknown = "3 left") => ({
  type: "function_call_output",
  call_id: id,
  output,
  status: "completed",
});
const response = (output, fields = {}) => ({ object: "response", status: "completed", output, ...fields });
const items = [user("Any mugs?"), say("Looking.", "commentary"), call("a"), output("a"), say("Three.")];
const ONE_RUN = ["run_start", "model_response", "tool_call", "tool_result", "model_response", "run_end"];

it.each([
  ["a request body", [{ input: items }]],
  ["a bare list", [items]],
  ["an item a line", items],
  [
    "requests that repeat the history",
    [
      { request: { input: "Any mugs?" }, response: response(items.slice(1, 3)) },
      { request: { input: items.slice(0, 4) }, response: response(items.slice(4)) },
    ],
  ],
  [
    "requests that name the previous response",
    [
      { input: "Any mugs?" },
      response(items.slice(1, 3), { id: "r1" }),
      { input: [output("a")], previous_response_id: "r1" },
      response(items.slice(4), { previous_response_id: "r1" }),
    ],
  ],
])("reads %s", async (_name, records) => {
  const { format, types, of } = await read(records);
  expect([format, types]).toEqual(["openai-responses", ONE_RUN]);
  expect(of("run_start")[0].input).toBe("Any mugs?");
  expect(of("run_end")[0].reply).toBe("Three.");
});

it("pairs on call_id, and takes a completed status for no sign of success", async () => {
  const parts = [{ type: "input_text", text: "Error: no" }];
  const { of } = await read([user("Go"), call("a"), call("b", "{broken"), output("b", parts), output("a")]);
  expect(of("tool_call").map(({ args, batch }) => [args, batch])).toEqual([
    [{ q: "mug" }, "batch-1"],
    ["{broken", "batch-1"],
  ]);
  expect(of("tool_result").map(({ call, output, ok }) => [call, output, ok])).toEqual([
    ["b", "Error: no", undefined],
    ["a", "3 left", undefined],
  ]);
});

it("reads a custom tool's call on a line of its own as a call, not a request", async () => {
  const { of } = await read([user("Go"), { type: "custom_tool_call", call_id: "a", name: "patch", input: "+x" }]);
  expect(of("tool_call")).toMatchObject([{ tool: "patch", args: "+x" }]);
});

it("takes the exit code of a shell call", async () => {
  const shell = { type: "shell_call", call_id: "a", action: { commands: ["make"] } };
  const ran = { type: "shell_call_output", call_id: "a", output: [{ stdout: "", outcome: { exit_code: 2 } }] };
  expect((await read([shell, ran])).of("tool_result")).toMatchObject([{ call: "a", exitCode: 2 }]);
});

it("answers a hosted call from the call itself", async () => {
  const search = { type: "web_search_call", id: "w", status: "completed", action: { query: "mugs" } };
  const mcp = { type: "mcp_call", id: "m", name: "stock", arguments: "{}", error: "timed out" };
  const { of } = await read([response([search, mcp, say("Unsure.")])]);
  expect(of("tool_call").map(({ tool }) => tool)).toEqual(["web_search", "stock"]);
  expect(of("tool_result").map(({ ok }) => ok)).toEqual([true, false]);
  expect(of("run_end")).toMatchObject([{ reply: "Unsure." }]);
});

it("leaves a run open after commentary", async () => {
  expect((await read(items.slice(0, 2))).types).toEqual(["run_start", "model_response"]);
});

it("reads a refusal as the reply", async () => {
  const { of } = await read([response([{ role: "assistant", content: [{ type: "refusal", refusal: "I cannot." }] }])]);
  expect(of("run_end")).toMatchObject([{ reply: "I cannot." }]);
});

it("reads an incomplete response with its reason, usage and time", async () => {
  const { of } = await read([
    response([{ type: "reasoning", summary: [{ text: "Counting" }] }], {
      status: "incomplete",
      incomplete_details: { reason: "max_output_tokens" },
      created_at: 1_800_000_000,
      usage: { input_tokens: 50, input_tokens_details: { cached_tokens: 40 }, output_tokens: 16 },
    }),
  ]);
  expect(of("model_response")).toMatchObject([
    {
      reasoning: "Counting",
      finishReason: "max_output_tokens",
      inputTokens: 50,
      cacheReadTokens: 40,
      outputTokens: 16,
      time: 1.8e12,
    },
  ]);
  expect(of("run_end")).toMatchObject([{ reply: "" }]);
});

it("ends the run of a failed response as an error", async () => {
  const { of } = await read([{ input: "Go" }, response([], { status: "failed", error: { message: "Server error" } })]);
  expect(of("run_end")).toMatchObject([{ status: "error", error: "Server error" }]);
});

it.each([
  { input: "2+2", output: ["4"] },
  { type: "run_start", input: "Go" },
  { type: "tool_call", call_id: "a" },
  user("Hi"),
])("leaves %j to other formats", (value) => expect(openaiResponses.recognises(value)).toBe(false));

it("reads a role in whatever case it was typed", async () => {
  const { events } = await readTrace([{ role: " User", content: [{ type: "input_text", text: "Hi" }] }]);
  expect(events).toMatchObject([{ type: "run_start", input: "Hi" }]);
});
