import { describe, expect, it } from "vitest";
import { readTranscripts as read } from "../../../../test/read-transcripts.js";
import { anthropicMessages } from "./anthropic-messages.js";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const text = (text) => ({ type: "text", text });
const use = (id) => ({ type: "tool_use", id, name: "find_order", input: { id } });
const result = (id, fields = {}) => ({ type: "tool_result", tool_use_id: id, content: "shipped", ...fields });
const response = (content, stop_reason = "end_turn", usage = { input_tokens: 5, output_tokens: 2 }) => ({
  type: "message",
  ...assistant(content),
  stop_reason,
  usage,
});
const history = [user("Where is it?"), assistant([use("a")]), user([result("a")]), assistant("On its way.")];
const ONE_RUN = ["run_start", "model_response", "tool_call", "tool_result", "model_response", "run_end"];

describe("forms of a file", () => {
  it.each([
    ["a request body", [{ messages: history }]],
    ["a bare list", [history]],
    ["a message a line", history],
    ["a batch request", [{ custom_id: "x", params: { messages: history } }]],
  ])("reads %s", async (_name, records) => {
    const { format, types, of } = await read(records);
    expect([format, types]).toEqual(["anthropic-messages", ONE_RUN]);
    expect(of("run_end")).toMatchObject([{ status: "ok", reply: "On its way." }]);
  });

  it("keeps saved conversations apart, even equal ones", async () => {
    const { of } = await read([{ messages: history }, { messages: history }]);
    expect(new Set(of("tool_call").map(({ run }) => run)).size).toBe(2);
  });

  it("ends a run at each final answer in a log of responses alone", async () => {
    const { of } = await read([response([text("One")]), response([])]);
    expect(of("run_end").map(({ reply }) => reply)).toEqual(["One", ""]);
  });

  it.each([
    { messages: [user([text("Hi")]), assistant("Hello")] },
    { system: "Be brief", messages: [user("Hi"), { role: "tool", content: "x" }] },
    { type: "error", error: { message: "no" } },
    { type: "tool_result", output: "x" },
  ])("leaves %j to other formats", (value) => expect(anthropicMessages.recognises(value)).toBe(false));
});

describe("blocks", () => {
  it("pairs the parallel calls of one batch with their results", async () => {
    const results = [result("b", { is_error: true, content: [text("gone")] }), result("a"), text("Keep going.")];
    const { of } = await read([[user("Go"), assistant([use("a"), use("b")]), user(results)]]);
    expect(new Set(of("tool_call").map(({ batch }) => batch)).size).toBe(1);
    expect(of("tool_result").map(({ call, ok, output }) => [call, ok, output])).toEqual([
      ["b", false, "gone"],
      ["a", undefined, "shipped"],
    ]);
    expect([of("run_start").length, of("run_end").length]).toEqual([1, 0]);
  });

  it("keeps a picture in a result", async () => {
    const content = [{ type: "image", source: { data: "AAAA" } }];
    const { of } = await read([[user("Go"), assistant([use("a")]), user([result("a", { content })])]]);
    expect(of("tool_result")[0].output).toEqual(content);
  });

  it("adds the cache to the input tokens, and keeps the limit beside the stop reason", async () => {
    const usage = {
      input_tokens: 5,
      cache_read_input_tokens: "100",
      cache_creation_input_tokens: 20,
      cache_creation: { ephemeral_1h_input_tokens: 15 },
      output_tokens: 9,
    };
    const content = [{ type: "thinking", thinking: "Hmm", signature: "s" }, text("It is")];
    const request = { max_tokens: 9, messages: [user("Go")] };
    const { of } = await read([{ request, response: response(content, "max_tokens", usage) }]);
    expect(of("model_response")).toMatchObject([
      {
        text: "It is",
        reasoning: "Hmm",
        inputTokens: 125,
        cacheReadTokens: 100,
        cacheWriteTokens: 20,
        longCacheWriteTokens: 15,
        outputTokens: 9,
        maxTokens: 9,
        finishReason: "max_tokens",
      },
    ]);
  });

  it.each([
    ["end_turn", 1],
    ["pause_turn", 0],
  ])("reads a tool that the provider ran, stopping with %s", async (stop, endings) => {
    const failure = {
      type: "web_search_tool_result",
      tool_use_id: "s",
      content: { type: "web_search_tool_result_error" },
    };
    const { of } = await read([response([{ ...use("s"), type: "server_tool_use" }, failure, text("Sorry")], stop)]);
    expect(of("tool_result")).toMatchObject([{ call: "s", ok: false }]);
    expect(of("run_end")).toHaveLength(endings);
  });
});

describe("a log of requests", () => {
  const first = { system: "Be brief", messages: [user([{ ...text("Where is it?"), cache_control: {} }])] };
  const second = { system: [text("Be brief")], messages: history.slice(0, 3) };
  const overloaded = { type: "error", error: { message: "Overloaded" } };

  it("counts the repeated history and system prompt once, though a cache marker moved", async () => {
    const { types, of } = await read([first, response([use("a")], "tool_use"), second, response([text("Soon")])]);
    expect(types).toEqual(ONE_RUN.toSpliced(1, 0, "prompt"));
    expect(of("model_response").map(({ inputTokens }) => inputTokens)).toEqual([5, 5]);
  });

  it("follows conversations that are interleaved", async () => {
    const other = [user("Cancel it"), assistant([use("b")]), user([result("b")])];
    const { of } = await read([first, { messages: other.slice(0, 1) }, second, { messages: other }]);
    expect(of("tool_call").map(({ run }) => run)).toEqual(of("run_start").map(({ run }) => run));
    expect(of("run_start").map(({ input }) => input)).toEqual(["Where is it?", "Cancel it"]);
  });

  it("counts the history that two branches share once", async () => {
    const { of } = await read(["Thanks", "Faster"].map((word) => ({ messages: [...history, user(word)] })));
    expect(of("tool_call")).toHaveLength(1);
    expect(
      of("run_start")
        .map(({ input }) => input)
        .sort(),
    ).toEqual(["Faster", "Thanks", "Where is it?"]);
  });

  it("fails a run only when no retry succeeds", async () => {
    expect((await read([first, overloaded])).of("run_end")).toMatchObject([{ status: "error", error: "Overloaded" }]);
    const retried = await read([first, overloaded, first, response([text("Soon")])]);
    expect(retried.of("run_end")).toMatchObject([{ status: "ok", run: "turn-1" }]);
  });
});
