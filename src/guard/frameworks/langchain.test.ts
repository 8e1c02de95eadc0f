import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessageChunk } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { Command, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent, createMiddleware, modelRetryMiddleware, summarizationMiddleware, tool } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { adapterContract, HEALTHY, LOOPING, noSendingBack, read, TOOL } from "../../../test/adapter-contract.js";
import { PATH_SCHEMA, Stage } from "../../../test/adapter-stage.js";
import { GuardError } from "../../index.js";
import { guard } from "./langchain.js";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
  vi.stubEnv(name, undefined);
}
// LangChain logs what a callback throws.
vi.spyOn(console, "error").mockImplementation(() => {});

class ScriptedModel extends BaseChatModel {
  #stage: Stage;
  constructor(stage: Stage) {
    super({ maxRetries: 0 });
    this.#stage = stage;
  }
  _llmType() {
    return "scripted";
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const fresh = messages.slice(messages.findLastIndex(({ type }) => type === "ai") + 1);
    const { calls, reply = "" } = this.#stage.ask(fresh.map(({ text }) => text).join("\n"));
    const message = new AIMessageChunk({
      content: reply,
      tool_call_chunks: calls?.map(({ id, tool, args }, index) => ({
        id,
        index,
        name: tool,
        args: JSON.stringify(args),
      })),
      usage_metadata: {
        input_tokens: 100,
        output_tokens: 10,
        total_tokens: 110,
        input_token_details: { cache_read: 60, cache_creation: 20 },
      },
      response_metadata: { finish_reason: calls ? "tool_calls" : "stop" },
    });
    return { generations: [new ChatGenerationChunk({ message, text: reply })] };
  }
  async *_streamResponseChunks(messages) {
    yield* (await this._generate(messages)).generations;
  }
}

const toolsOf = (execute) => [tool(execute, { name: TOOL, description: "Reads", schema: PATH_SCHEMA })];
const agentOf = (stage, { execute = stage.execute, ...more } = {}) =>
  createAgent({ model: new ScriptedModel(stage), tools: toolsOf(execute), systemPrompt: "Be brief.", ...more });
const graphOf = (stage, { execute = stage.execute, checkpointer } = {}) =>
  new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({
      messages: await new ScriptedModel(stage).invoke([["system", "Be brief."], ...messages]),
    }))
    .addNode("tools", new ToolNode(toolsOf(execute)))
    .addEdge("__start__", "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer });
const asked = { messages: [{ role: "user", content: HEALTHY.prompt }] };
const guarded = (stage, target) => guard(target, { monitor: stage.monitor });
const unlessStopped = (error) => expect(error).toBeInstanceOf(GuardError);

describe.each([
  { name: "LangChain", build: agentOf, streams: false },
  { name: "LangChain", build: agentOf, streams: true },
  { name: "LangGraph", build: graphOf, streams: false },
  { name: "LangGraph", build: graphOf, streams: true },
])("$name, streaming: $streams", ({ name, build, streams }) => {
  const play = async (target, config = {}, input = asked) => {
    if (!streams) return target.invoke(input, config);
    for await (const _chunk of await target.stream(input, { ...config, streamMode: "messages" }));
  };

  const driver = async (given) => {
    const stage = new Stage(given);
    await play(guarded(stage, build(stage))).catch(unlessStopped);
    return stage.played;
  };
  const cannot =
    name === "LangGraph" ? noSendingBack("A hand-built graph decides by itself when the model is asked again") : {};
  adapterContract(name, driver, { cannot });

  test("records the prompt, each response before its calls, and the reply", async () => {
    const stage = new Stage(HEALTHY);
    await play(guarded(stage, build(stage)), { configurable: { thread_id: "chat" } });
    expect(stage.events.slice(0, 5)).toMatchObject([
      { type: "run_start", input: HEALTHY.prompt, session: "chat" },
      { type: "prompt", text: "Be brief." },
      {
        type: "model_response",
        finishReason: "tool_calls",
        inputTokens: 100,
        cacheReadTokens: 60,
        cacheWriteTokens: 20,
        outputTokens: 10,
      },
      { type: "tool_call", tool: TOOL, args: { path: "index.txt" } },
      { type: "tool_result", output: "See north.txt and south.txt" },
    ]);
    expect(stage.events.at(-1)).toMatchObject({ type: "run_end", reply: "There are twelve blue mugs." });
  });

  test("keeps the caller's callbacks and recursion limit", async () => {
    const outcome = async (wrap) => {
      const stage = new Stage(LOOPING);
      const [bound, given] = [vi.fn(), vi.fn()];
      const callbacks = (handleToolEnd) => [{ handleToolEnd, awaitHandlers: true }];
      const target = wrap(stage, build(stage).withConfig({ recursionLimit: 6, callbacks: callbacks(bound) }));
      await expect(play(target, { callbacks: callbacks(given) })).rejects.toThrow("Recursion limit of 6");
      return { counts: [stage.told.length, bound.mock.calls.length, given.mock.calls.length], stage };
    };
    const { counts, stage } = await outcome(guarded);
    expect(counts).toEqual((await outcome((_stage, target) => target)).counts);
    expect(stage.statuses).toEqual(["error"]);
  });

  test("keeps concurrent runs apart", async () => {
    const stage = new Stage(LOOPING);
    const target = guarded(stage, build(stage));
    await Promise.all([play(target).catch(unlessStopped), play(target).catch(unlessStopped)]);
    expect([stage.ran.length, stage.statuses]).toEqual([8, ["stopped", "stopped"]]);
  });

  test("ends an aborted run as cancelled", async () => {
    const stage = new Stage(LOOPING);
    const controller = new AbortController();
    const target = guarded(stage, build(stage, { execute: async () => controller.abort() }));
    await expect(play(target, { signal: controller.signal })).rejects.toThrow();
    await vi.waitFor(() => expect(stage.statuses).toEqual(["cancelled"]), 5000);
  });

  test("ends a run that times out as an error, also after withConfig", async () => {
    const stage = new Stage(LOOPING);
    const controller = new AbortController();
    const execute = async () => controller.abort(new DOMException("Too slow", "TimeoutError"));
    const target = guarded(stage, build(stage, { execute })).withConfig({ tags: ["mine"] });
    await expect(play(target, { signal: controller.signal })).rejects.toThrow();
    expect(stage.statuses).toEqual(["error"]);
  });

  if (streams)
    test("ends the run when the stream's reader leaves", async () => {
      const stage = new Stage(LOOPING);
      const target = guarded(stage, build(stage, { execute: () => new Promise(() => {}) }));
      for await (const _chunk of await target.stream(asked)) break;
      await vi.waitFor(() => expect(stage.statuses).toEqual(["cancelled"]), 5000);
    });

  if (streams)
    test("guards streamEvents too", async () => {
      const stage = new Stage(HEALTHY);
      for await (const _event of guarded(stage, build(stage)).streamEvents(asked, { version: "v2" }));
      expect([stage.eventsOf("tool_result").length, stage.statuses]).toEqual([3, ["ok"]]);
    });

  test("takes an interrupt for no failure", async () => {
    const stage = new Stage({ ...HEALTHY, model: (_told, turn) => (turn ? { reply: "Six." } : read("north.txt")) });
    const target = guarded(
      stage,
      build(stage, { execute: async () => interrupt("Sure?"), checkpointer: new MemorySaver() }),
    );
    const config = { configurable: { thread_id: "chat" } };
    await play(target, config);
    await play(target, config, new Command({ resume: "Six mugs" }));
    expect(stage.played.runs).toEqual(Array(2).fill({ status: "ok", findings: [], failedCalls: 0 }));
    expect(stage.told[1]).toBe("Six mugs");
  });

  test("leaves a subagent's steps to its tool", async () => {
    const [stage, inner] = [new Stage(HEALTHY), new Stage({ ...HEALTHY, model: () => ({ reply: "Six." }) })];
    const execute = async () => (await agentOf(inner).invoke(asked)).messages.at(-1).text;
    await play(guarded(stage, build(stage, { execute })));
    expect([inner.told.length, stage.eventsOf("model_response").length, stage.statuses]).toEqual([3, 3, ["ok"]]);
  });
});

describe("an agent's errors", () => {
  const execute = () => Promise.reject(new Error("The shelf is being moved"));
  const calls = [...read("a").calls, { tool: TOOL, args: {} }, { tool: "guess", args: {} }];
  const play = { ...HEALTHY, model: (_told, turn) => (turn ? { reply: "I cannot." } : { calls }) };

  test("reach the model as they do without the guard", async () => {
    const [stage, bare] = [new Stage(play), new Stage(play)];
    await guarded(stage, agentOf(stage, { execute })).invoke(asked);
    await agentOf(bare, { execute }).invoke(asked);
    const withoutStack = (told) => told.split("\n").filter((line) => !line.startsWith("    at "));
    expect(withoutStack(stage.told[1])).toEqual(withoutStack(bare.told[1]));
    expect(stage.played.runs[0].failedCalls).toBe(3);
  });

  test("still end the run where the user's middleware has them do so", async () => {
    const stage = new Stage(play);
    const middleware = [createMiddleware({ name: "Mine", wrapToolCall: (request, next) => next(request) })];
    await expect(guarded(stage, agentOf(stage, { execute, middleware })).invoke(asked)).rejects.toThrow("shelf");
    await vi.waitFor(() => expect(stage.statuses).toEqual(["error"]), 5000);
  });
});

test("a stopped agent replies with the reason", async () => {
  const stage = new Stage(LOOPING);
  const { messages } = await guarded(stage, agentOf(stage)).invoke(asked);
  expect(messages.at(-1).text).toMatch(/^Telltale stopped this run/);
});

test("an agent keeps a checkpointer that it was given after it was made", async () => {
  const stage = new Stage({ ...HEALTHY, model: () => ({ reply: "There are six." }) });
  const agent = guarded(stage, Object.assign(agentOf(stage), { checkpointer: new MemorySaver() }));
  const ask = () => agent.invoke(asked, { configurable: { thread_id: "one" } });
  await ask();
  expect((await ask()).messages).toHaveLength(4);
});

test("says what it takes when it is given a graph that is not compiled", () => {
  expect(() => guard(new StateGraph(MessagesAnnotation))).toThrow("a compiled graph");
});

test("finds a storm in the retries of LangChain's middleware", async () => {
  const model = () => {
    throw new Error("429 Too Many Requests");
  };
  const stage = new Stage({ ...HEALTHY, model });
  const middleware = [modelRetryMiddleware({ maxRetries: 9, initialDelayMs: 0 })];
  await guarded(stage, agentOf(stage, { middleware })).invoke(asked);
  expect(stage.played.runs).toMatchObject([{ findings: ["error_storm"] }]);
});

test("records each summary of LangChain's middleware as a compaction", async () => {
  const stage = new Stage(HEALTHY);
  const summaries = new Stage({ ...HEALTHY, model: () => ({ reply: "The files were read." }) });
  const options = { model: new ScriptedModel(summaries), trigger: { messages: 3 }, keep: { messages: 2 } };
  await guarded(stage, agentOf(stage, { middleware: [summarizationMiddleware(options)] })).invoke(asked);
  expect(summaries.told.length).toBeGreaterThan(0);
  expect(stage.eventsOf("compaction")).toHaveLength(summaries.told.length);
});

test("finds handoffs that a graph makes by its tools", async () => {
  const names = ["transfer_to_billing", "transfer_to_repairs"];
  const model = (_told, turn) => (turn < 6 ? { calls: [{ tool: names[turn % 2], args: {} }] } : { reply: "Refunded." });
  const stage = new Stage({ ...HEALTHY, model });
  const schema = { type: "object", properties: {} };
  const tools = names.map((name) => tool(() => `Transfer ${stage.told.length}`, { name, description: name, schema }));
  await guarded(stage, agentOf(stage, { tools })).invoke(asked);
  expect(stage.played.runs).toMatchObject([{ findings: ["handoff_loop"] }]);
  expect(stage.told.at(-1)).toContain("Do not hand it over");
});

describe("a hand-built graph's reply", () => {
  const claim = "I have sent the email to Bob.";
  const play = async (lastNode) => {
    const stage = new Stage({ ...HEALTHY, model: (_told, turn) => ({ reply: turn === 0 ? claim : "Polite" }) });
    const ask = ({ messages }) => new ScriptedModel(stage).invoke(messages);
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async (state) => ({ messages: await ask(state) }))
      .addNode("last", async (state) => void (await lastNode(() => ask(state))))
      .addEdge("__start__", "model")
      .addEdge("model", "last");
    await guarded(stage, graph.compile()).invoke({ messages: [{ role: "user", content: "Send Bob the email." }] });
    return stage;
  };

  test("is its last message, and not the word of a grader", async () => {
    const stage = await play((grade) => grade());
    expect(stage.eventsOf("run_end")).toMatchObject([{ reply: claim }]);
    expect(stage.played.runs).toMatchObject([{ findings: ["unsupported_claim"] }]);
  });

  test("may rest on a node of plain code", async () => {
    const stage = await play(() => {});
    expect([stage.eventsOf("gap").length, stage.played.runs]).toMatchObject([1, [{ findings: [] }]]);
  });
});
