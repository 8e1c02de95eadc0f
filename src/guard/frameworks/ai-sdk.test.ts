import * as ai6 from "ai";
import * as ai7 from "ai7";
import { describe, expect, test, vi } from "vitest";
import { adapterContract, HEALTHY, LOOPING, MAX_TURNS, read, TOOL } from "../../../test/adapter-contract.js";
import { PATH_SCHEMA, Stage } from "../../../test/adapter-stage.js";
import { guard } from "./ai-sdk.js";

function scriptedModel(stage: Stage, specificationVersion: string) {
  const respond = ({ prompt }) => {
    const fresh = prompt.slice(prompt.findLastIndex(({ role }) => role === "assistant") + 1);
    const { calls, reply } = stage.ask(JSON.stringify(fresh));
    return {
      content: calls?.map(({ id, tool, args }) => ({
        type: "tool-call",
        toolCallId: id,
        toolName: tool,
        input: JSON.stringify(args),
      })) ?? [{ type: "text", text: reply }],
      finishReason: { unified: calls ? "tool-calls" : "stop" },
      usage: { inputTokens: { total: 100, cacheRead: 60, cacheWrite: 20 }, outputTokens: { total: 10 } },
      warnings: [],
    };
  };
  const streamed = (part) =>
    part.type === "text"
      ? ["text-start", "text-delta", "text-end"].map((type) => ({ type, id: "t", delta: part.text }))
      : [part];
  return {
    specificationVersion,
    provider: "test",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate: async (request) => respond(request),
    doStream: async (request) => {
      const { content, ...end } = respond(request);
      return { stream: ReadableStream.from([...content.flatMap(streamed), { type: "finish", ...end }]) };
    },
  };
}

describe.each([
  { version: 6, ai: ai6, specification: "v3", streams: false },
  { version: 6, ai: ai6, specification: "v3", streams: true },
  { version: 7, ai: ai7, specification: "v4", streams: false },
  { version: 7, ai: ai7, specification: "v4", streams: true },
])("version $version, streaming: $streams", ({ ai, specification, streams }) => {
  const toolsOf = (stage, more = {}) => ({
    [TOOL]: ai.tool({ inputSchema: ai.jsonSchema(PATH_SCHEMA), execute: stage.execute, ...more }),
  });
  const optionsFor = (stage, more = {}) => ({
    model: scriptedModel(stage, specification),
    tools: toolsOf(stage),
    prompt: stage.play.prompt,
    stopWhen: ai.stepCountIs(MAX_TURNS),
    onError: () => {},
    ...more,
  });
  const generate = async (options) => {
    if (!streams) return ai.generateText(options);
    const result = ai.streamText(options);
    await result.consumeStream();
    return { text: await result.text, response: await result.response };
  };
  const play = (stage, more = {}) => generate(guard(optionsFor(stage, more), { monitor: stage.monitor }));
  const failing = (stage, fail) => ({ ...scriptedModel(stage, specification), doGenerate: fail, doStream: fail });

  adapterContract("AI SDK", async (given) => {
    const stage = new Stage(given);
    await play(stage);
    return stage.played;
  });

  test("records the prompt, each response before its calls, and the reply", async () => {
    const stage = new Stage(HEALTHY);
    await play(stage, { system: "Be brief." });
    expect(stage.events.slice(0, 5)).toMatchObject([
      { type: "run_start", input: HEALTHY.prompt },
      { type: "prompt", text: "Be brief." },
      {
        type: "model_response",
        model: "scripted",
        finishReason: "tool-calls",
        inputTokens: 100,
        cacheReadTokens: 60,
        cacheWriteTokens: 20,
        outputTokens: 10,
      },
      { type: "tool_call", tool: TOOL, args: { path: "index.txt" } },
      { type: "tool_result", output: "See north.txt and south.txt" },
    ]);
    expect(stage.eventsOf("model_response")).toHaveLength(3);
    expect(stage.events.at(-1)).toMatchObject({ type: "run_end", reply: "There are twelve blue mugs." });
  });

  const claiming = (second) => ({
    ...HEALTHY,
    prompt: "Order ten mugs.",
    model: (_told, turn) => (turn === 0 ? { reply: "I have ordered ten." } : second()),
  });

  test("gives the corrected reply within the same step, and counts the tokens of both", async () => {
    const stage = new Stage(claiming(() => ({ reply: "I cannot order." })));
    const usage = [];
    const onStepFinish = (step) => usage.push(step.usage.inputTokens);
    const { text } = await play(stage, { stopWhen: ai.stepCountIs(1), onStepFinish });
    expect(text).toBe(`${streams ? "I have ordered ten.\n\n" : ""}I cannot order.`);
    expect(usage).toEqual([200]);
    expect(stage.events.at(-1)).toMatchObject({ type: "run_end", reply: "I cannot order." });
  });

  test("keeps the first reply if the model fails when it is sent back", async () => {
    const stage = new Stage(
      claiming(() => {
        throw new Error("overloaded");
      }),
    );
    expect((await play(stage)).text).toBe("I have ordered ten.");
    expect(stage.played.runs).toMatchObject([{ status: "ok", findings: ["unsupported_claim"] }]);
  });

  test("records the provider's compactions", async () => {
    const stage = new Stage(HEALTHY);
    const mark = { id: "c", providerMetadata: { anthropic: { type: "compaction" } } };
    const model = scriptedModel(stage, specification);
    const { doGenerate, doStream } = model;
    model.doGenerate = async (request) => {
      const response = await doGenerate(request);
      return { ...response, content: [{ type: "text", text: "", ...mark }, ...response.content] };
    };
    model.doStream = async (request) => {
      const parts = ["text-start", "text-end"].map((type) => ({ type, ...mark }));
      for await (const part of (await doStream(request)).stream) parts.push(part);
      return { stream: ReadableStream.from(parts) };
    };
    await play(stage, { model });
    expect(stage.eventsOf("compaction")).toHaveLength(stage.told.length);
  });

  test("finds a storm in the SDK's retries", async () => {
    const stage = new Stage(HEALTHY);
    const busy = { statusCode: 429, responseHeaders: { "retry-after-ms": "0" }, url: "", requestBodyValues: {} };
    const model = failing(stage, () => Promise.reject(new ai.APICallError({ message: "Too Many Requests", ...busy })));
    await expect(play(stage, { model, maxRetries: 10 })).rejects.toThrow();
    expect(stage.played.runs).toMatchObject([{ status: "error", findings: ["error_storm"] }]);
  });

  test("answers a stopped call with the reason, even if a tool is required", async () => {
    const { text } = await play(new Stage(LOOPING), { toolChoice: "required" });
    expect(text).toMatch(/^Telltale stopped this run/);
  });

  test("does not ask the model while the agent is paused", async () => {
    const stage = new Stage(HEALTHY);
    stage.monitor.pause();
    await play(stage);
    expect([stage.told, stage.statuses]).toEqual([[], ["stopped"]]);
  });

  test("keeps the default of one step, and takes its end for no empty reply", async () => {
    const stage = new Stage(LOOPING);
    await play(stage, { stopWhen: undefined });
    expect([stage.told.length, stage.statuses]).toEqual([1, ["ok"]]);
    expect(stage.events.at(-1).reply).toBeUndefined();
  });

  test("keeps the caller's callbacks and messages", async () => {
    const stage = new Stage(LOOPING);
    const [onFinish, onStepFinish] = [vi.fn(), vi.fn()];
    const prepareStep = ({ messages }) => ({ messages: [...messages, { role: "user", content: "Hurry." }] });
    await play(stage, { onFinish, onStepFinish, prepareStep, stopWhen: ai.stepCountIs(6) });
    expect([onFinish.mock.calls.length, onStepFinish.mock.calls.length, stage.ran.length]).toEqual([1, 6, 4]);
    expect(stage.told[3]).toMatch(/Hurry.*Telltale: /);
    expect(stage.statuses).toEqual(["ok"]);
  });

  test("keeps a prepareStep that is given under its older name", async () => {
    const stage = new Stage(HEALTHY);
    await play(stage, { experimental_prepareStep: () => ({ messages: [{ role: "user", content: "Hurry." }] }) });
    expect(stage.told[0]).toContain("Hurry.");
  });

  test("says what it takes when it is given an agent", () => {
    expect(() => guard(new ai.ToolLoopAgent(optionsFor(new Stage(HEALTHY))))).toThrow("new ToolLoopAgent(guard(");
  });

  test("keeps concurrent calls with one options object apart", async () => {
    const stage = new Stage(LOOPING);
    const options = guard(optionsFor(stage), { monitor: stage.monitor });
    await Promise.all([generate(options), generate(options), generate(options)]);
    expect([stage.ran.length, stage.statuses]).toEqual([12, ["stopped", "stopped", "stopped"]]);
  });

  test("guards a ToolLoopAgent without taking its default of many steps", async () => {
    const stage = new Stage(LOOPING);
    const { model, tools, prompt } = optionsFor(stage);
    const agent = new ai.ToolLoopAgent(guard({ model, tools }, { monitor: stage.monitor }));
    const ask = async () => (streams ? (await agent.stream({ prompt })).consumeStream() : agent.generate({ prompt }));
    await ask();
    await ask();
    expect([stage.ran.length, stage.statuses]).toEqual([8, ["stopped", "stopped"]]);
  });

  test("guards the function itself", async () => {
    const stage = new Stage(LOOPING);
    const result = await guard(streams ? ai.streamText : ai.generateText, { monitor: stage.monitor })(
      optionsFor(stage),
    );
    expect(await result.text).toMatch(/^Telltale stopped this run/);
    expect([stage.ran.length, stage.statuses]).toEqual([4, ["stopped"]]);
  });

  test("a guarded function ends the run when the SDK cannot put a request together", async () => {
    const stage = new Stage(HEALTHY);
    const onError = vi.fn();
    const options = optionsFor(stage, { onError, experimental_download: () => Promise.reject(new Error("No file")) });
    const ask = async () =>
      (await guard(streams ? ai.streamText : ai.generateText, { monitor: stage.monitor })(options)).text;
    await expect(ask()).rejects.toThrow();
    expect([stage.statuses, onError.mock.calls.length]).toEqual([["error"], streams ? 1 : 0]);
  });

  test("guards a step whose model is given by its id", async () => {
    const stage = new Stage(LOOPING);
    const languageModel = () => scriptedModel(stage, specification);
    vi.stubGlobal("AI_SDK_DEFAULT_PROVIDER", { specificationVersion: specification, languageModel });
    await play(stage, { model: "first", prepareStep: () => ({ model: "second" }) }).finally(vi.unstubAllGlobals);
    expect(stage.told[3]).toContain("Telltale: ");
    expect([stage.ran.length, stage.eventsOf("model_response").length, stage.statuses]).toEqual([4, 7, ["stopped"]]);
  });

  test("leaves a given run open", async () => {
    const stage = new Stage(HEALTHY);
    await generate(guard(optionsFor(stage), { run: stage.monitor.startRun() }));
    expect([stage.eventsOf("tool_call").length, stage.statuses]).toEqual([3, ["open"]]);
  });

  test("ends the run once the model's retries are spent", async () => {
    const stage = new Stage(HEALTHY);
    const busy = { message: "Busy", url: "", statusCode: 429, responseHeaders: { "retry-after-ms": "0" } };
    const model = failing(stage, () => Promise.reject(new ai.APICallError(busy)));
    await expect(play(stage, { model })).rejects.toThrow();
    expect([stage.eventsOf("error").length, stage.statuses]).toEqual([2, ["error"]]);
  });

  test.each(["prepareStep", "stopWhen"])("ends the run when the caller's %s throws", async (callback) => {
    const stage = new Stage(HEALTHY);
    void play(stage, { [callback]: () => Promise.reject(new Error("Mine")) }).catch(() => {});
    await vi.waitFor(() => expect(stage.statuses).toEqual(["error"]), 10_000);
  });

  test.each([
    [undefined, "cancelled"],
    [new DOMException("Too slow", "TimeoutError"), "error"],
  ])("ends a run that is aborted with %s as %s", async (reason, status) => {
    const stage = new Stage(LOOPING);
    const controller = new AbortController();
    const tools = toolsOf(stage, { execute: async () => controller.abort(reason) });
    await play(stage, { tools, abortSignal: controller.signal }).catch(() => {});
    expect(stage.statuses).toEqual([status]);
  });

  test("records a call of an unknown tool as failed", async () => {
    const model = (_told, turn) => (turn === 0 ? { calls: [{ tool: "guess", args: {} }] } : { reply: "I cannot." });
    const stage = new Stage({ ...HEALTHY, model });
    await play(stage);
    expect(stage.played.runs).toMatchObject([{ status: "ok", failedCalls: 1 }]);
  });

  test("records the last value of a tool that streams", async () => {
    const stage = new Stage(HEALTHY);
    async function* execute() {
      yield* ["half", "all"];
    }
    await play(stage, { tools: toolsOf(stage, { execute }), stopWhen: undefined });
    expect(stage.eventsOf("tool_result")).toMatchObject([{ output: "all" }]);
  });

  test("records an approved call in the run that goes on", async () => {
    const stage = new Stage({ ...HEALTHY, model: (_told, turn) => (turn ? { reply: "Six." } : read("north.txt")) });
    const tools = toolsOf(stage, { needsApproval: true });
    const { messages } = (await play(stage, { tools })).response;
    const { approvalId } = messages[0].content.find(({ type }) => type === "tool-approval-request");
    const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
    await play(stage, { tools, prompt: [{ role: "user", content: "Count." }, ...messages, approval] });
    expect(stage.eventsOf("approval_request")).toHaveLength(1);
    expect(stage.eventsOf("tool_result")).toMatchObject([{ run: stage.events.at(-1).run }]);
    expect(stage.statuses).toEqual(["ok", "ok"]);
  });

  if (streams)
    test("ends the run when the model's stream breaks off", async () => {
      const stage = new Stage(HEALTHY);
      const model = failing(stage, async () => ({ stream: ReadableStream.from([{ type: "error", error: "Gone" }]) }));
      await play(stage, { model }).catch(() => {});
      expect(stage.eventsOf("run_end")).toMatchObject([{ status: "error", error: "Gone" }]);
    });
});
