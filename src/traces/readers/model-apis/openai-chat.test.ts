import { describe, expect, it } from "vitest";
import { jsonLines, readTrace } from "../../../../test/read-trace.js";

const user = (content) => ({ role: "user", content });
const says = (content) => ({ role: "assistant", content });
const calls = (...list) => ({
  role: "assistant",
  content: null,
  tool_calls: list.map(([id, name, args = "{}"]) => ({ id, type: "function", function: { name, arguments: args } })),
});
const result = (id, content) => ({ role: "tool", tool_call_id: id, content });
const completion = (message, more = {}) => ({
  object: "chat.completion",
  model: "m1",
  choices: [{ message, finish_reason: "stop", ...more }],
  usage: { prompt_tokens: 30, completion_tokens: "4" },
});
const read = async (messages) => (await readTrace({ messages })).events;
const ofType = (events, type) => events.filter((event) => event.type === type);

const CHAT = [
  { role: "system", content: "Be brief." },
  user("Stock of mugs?"),
  calls(["a", "stock", '{"item": "mug"}'], ["b", "price", "{oops"]),
  result("b", "4"),
  result("a", [{ type: "text", text: "12" }]),
  says("Twelve."),
  user("Thanks"),
  says("Welcome."),
];

describe("OpenAI chat messages", () => {
  it("makes a run of each prompt, with the final text as its reply", async () => {
    const { events, places, format } = await readTrace({ messages: CHAT }, { name: "shop.v2.json" });
    const first = { run: "turn-1", session: "shop.v2" };
    const second = { run: "turn-2", session: "shop.v2" };
    expect(format).toBe("openai-chat");
    expect(events).toEqual([
      { type: "run_start", input: "Stock of mugs?", ...first },
      { type: "prompt", text: "Be brief.", ...first },
      { type: "model_response", ...first },
      { type: "tool_call", tool: "stock", args: '{"item": "mug"}', call: "a", batch: "batch-1", ...first },
      { type: "tool_call", tool: "price", args: "{oops", call: "b", batch: "batch-1", ...first },
      { type: "tool_result", call: "b", output: "4", ...first },
      { type: "tool_result", call: "a", output: "12", ...first },
      { type: "model_response", text: "Twelve.", ...first },
      { type: "run_end", status: "ok", reply: "Twelve.", ...first },
      { type: "run_start", input: "Thanks", ...second },
      { type: "model_response", text: "Welcome.", ...second },
      { type: "run_end", status: "ok", reply: "Welcome.", ...second },
    ]);
    expect(places[8]).toEqual({ line: 1, path: "messages[5]" });
  });

  it.each([
    ["a bare array", JSON.stringify(CHAT)],
    ["a message a line", jsonLines(CHAT)],
    ["an array of conversations", JSON.stringify([CHAT])],
    ["a Batch API request", jsonLines([{ custom_id: "1", body: { messages: CHAT } }])],
    ["roles typed carelessly", JSON.stringify(CHAT.map((each) => ({ ...each, role: ` ${each.role.toUpperCase()}.` })))],
  ])("reads %s alike", async (_name, content) => {
    expect((await readTrace(content)).events).toEqual(await read(CHAT));
  });

  it.each([
    ["objects", (messages) => ({ messages })],
    ["arrays", (messages) => messages],
  ])("keeps conversations apart that are %s, one a line", async (_name, wrap) => {
    const { events } = await readTrace(jsonLines([wrap([user("A"), calls(["1", "f"])]), wrap([user("B"), says("b")])]));
    expect(ofType(events, "run_start")).toMatchObject([
      { run: "turn-1", session: "trace" },
      { run: "chat-2-turn-1", session: "trace#2" },
    ]);
    expect(ofType(events, "run_end")).toMatchObject([{ run: "chat-2-turn-1" }]);
  });

  it("counts a history once when each request of a log repeats it", async () => {
    const { events } = await readTrace(
      jsonLines([
        { request: { messages: CHAT.slice(0, 2), max_tokens: 50 }, response: completion(CHAT[2]) },
        { request: { messages: CHAT.slice(0, 5) }, response: completion(CHAT[5]) },
      ]),
    );
    expect(events.map((event) => event.type)).toEqual((await read(CHAT.slice(0, 6))).map((event) => event.type));
    expect(events[2]).toMatchObject({ model: "m1", inputTokens: 30, outputTokens: 4, maxTokens: 50 });
  });

  describe("in a log of requests", () => {
    const A = [user("A"), calls(["a1", "f"]), result("a1", "x"), calls(["a2", "f"]), result("a2", "y"), says("a")];
    const B = [user("B"), calls(["b1", "f"]), result("b1", "z"), says("b")];
    const logged = (chat, length, opening = []) => ({
      request: { messages: [...opening, ...chat.slice(0, length)] },
      response: completion(chat[length]),
    });
    const refused = { request: { messages: A.slice(0, 3) }, response: { error: { message: "Slow down" } } };
    const clock = (time) => [{ role: "system", content: `It is ${time}.` }];

    it.each([
      ["interleaved conversations", [logged(A, 1), logged(B, 1), logged(A, 3), logged(B, 3), logged(A, 5)], 2, 3],
      ["a retry", [logged(A, 1), refused, logged(A, 3), logged(A, 5)], 1, 2],
      ["responses on lines of their own", [1, 3, 5].flatMap((length) => Object.values(logged(A, length))), 1, 2],
      ["a system prompt that changes", [1, 3, 5].map((length) => logged(A, length, clock(length))), 1, 2],
    ])("counts nothing twice with %s", async (_name, lines, runs, toolCalls) => {
      const { events } = await readTrace(jsonLines(lines));
      expect(ofType(events, "run_end").map(({ status }) => status)).toEqual(Array(runs).fill("ok"));
      expect(ofType(events, "run_start")).toHaveLength(runs);
      expect(ofType(events, "tool_call")).toHaveLength(toolCalls);
    });

    it("ends a run as an error if its last request failed", async () => {
      const { events } = await readTrace(jsonLines([logged(A, 1), refused]));
      expect(events.at(-1)).toMatchObject({ type: "run_end", status: "error", error: "Slow down" });
    });

    it("takes saved trials that open alike for no log", async () => {
      const { events } = await readTrace(jsonLines([5, 5, 3].map((length) => ({ messages: A.slice(0, length) }))));
      expect(ofType(events, "tool_call")).toHaveLength(5);
    });
  });

  it("makes a run of each final completion that was logged without its prompt", async () => {
    const { events } = await readTrace(
      jsonLines([completion(says("One")), completion(says("Tw"), { finish_reason: "length" })]),
    );
    expect(ofType(events, "run_end").map((event) => event.reply)).toEqual(["One", "Tw"]);
    expect(ofType(events, "model_response")[1].finishReason).toBe("length");
  });

  it("reads legacy function calls and custom tools", async () => {
    const events = await read([
      { role: "assistant", content: null, function_call: { name: "old", arguments: "{}" } },
      { role: "function", name: "old", content: "done" },
      { role: "assistant", tool_calls: [{ id: "c", type: "custom", custom: { name: "sql", input: "select 1" } }] },
    ]);
    expect(ofType(events, "tool_call")).toMatchObject([
      { tool: "old", call: "call-1" },
      { tool: "sql", args: "select 1" },
    ]);
    expect(ofType(events, "tool_result")).toMatchObject([{ call: "call-1", output: "done" }]);
  });

  it("pairs a reused id with its latest call, and a missing id by the tool's name", async () => {
    const events = await read([
      calls(["0", "lost"]),
      calls(["0", "again"]),
      result("0", "x"),
      calls([undefined, "f"], [undefined, "g"]),
      { role: "tool", name: "g", content: "from g" },
      { role: "tool", content: "from f" },
    ]);
    const tools = new Map(ofType(events, "tool_call").map((event) => [event.call, event.tool]));
    expect(ofType(events, "tool_result").map((event) => tools.get(event.call))).toEqual(["again", "g", "f"]);
  });

  it("leaves a last run open that has no final answer", async () => {
    const events = await read([user("Go"), says("Looking."), calls(["1", "f"]), result("1", "x")]);
    expect(ofType(events, "run_end")).toEqual([]);
  });

  it("gives a prompt that nobody answered no reply", async () => {
    const events = await read([user("Hi"), says("Hello"), user("Bye")]);
    expect(events.slice(-2)).toMatchObject([
      { type: "run_end", reply: "Hello" },
      { type: "run_start", input: "Bye" },
    ]);
  });

  it("joins prompts in a row into one run", async () => {
    expect(ofType(await read([user("A"), user("B"), says("C")]), "run_start")).toMatchObject([{ input: "A\n\nB" }]);
  });

  it("cancels a run that a person broke into, and leaves it its late result", async () => {
    const events = await read([user("Go"), calls(["1", "f"]), user("Stop"), result("1", "x"), says("Stopped.")]);
    expect(events.slice(3, 5)).toEqual([
      { type: "tool_result", call: "1", output: "x", run: "turn-1", session: "trace" },
      { type: "run_end", status: "cancelled", run: "turn-1", session: "trace" },
    ]);
  });

  it.each([
    [{ content: "" }, ""],
    [{ content: null }, ""],
    [{ content: null, refusal: "No." }, "No."],
    [{ content: null, audio: { id: "a" } }, undefined],
    [{ content: [{ type: "image_url" }] }, undefined],
  ])("takes the reply of %j to be %j", async (fields, reply) => {
    const [end] = ofType(await read([user("Hi"), { role: "assistant", ...fields }]), "run_end");
    expect(end.reply).toBe(reply);
  });

  it("puts a changed system prompt into the run that it governs", async () => {
    const events = await read([user("A"), says("a"), { role: "developer", content: "New" }, user("B"), says("b")]);
    expect(ofType(events, "prompt")).toMatchObject([{ text: "New", run: "turn-2" }]);
  });

  it("warns of a message that it passes over", async () => {
    const { warnings } = await readTrace({ messages: [user("A"), { role: "asistant", content: "a" }] });
    expect(warnings).toMatchObject([{ path: "messages[1]", message: expect.stringContaining('"asistant"') }]);
  });

  it.each([
    ["anthropic-messages", { role: "assistant", content: [{ type: "tool_use", id: "1", name: "f", input: {} }] }],
    ["openai-responses", { type: "function_call", call_id: "1", name: "f", arguments: "{}" }],
  ])("leaves to %s a file that only opens with plain messages", async (format, own) => {
    expect((await readTrace(jsonLines([user("Hi"), says("Hello"), user("Go"), own]))).format).toBe(format);
  });
});
