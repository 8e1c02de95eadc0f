import {
  Agent,
  MaxTurnsExceededError,
  MemorySession,
  Runner,
  RunState,
  run,
  setTraceProcessors,
  setTracingDisabled,
  tool,
  Usage,
} from "@openai/agents";
import { describe, expect, test, vi } from "vitest";
import {
  adapterContract,
  HEALTHY,
  LOOPING,
  MAX_TURNS,
  noSendingBack,
  read,
  TOOL,
} from "../../../test/adapter-contract.js";
import { PATH_SCHEMA, Stage } from "../../../test/adapter-stage.js";
import { GuardError } from "../../index.js";
import { guard } from "./openai-agents.js";

setTraceProcessors([]);
setTracingDisabled(true);

function scriptedModel(stage: Stage) {
  const usage = {
    requests: 1,
    inputTokens: 100,
    outputTokens: 10,
    totalTokens: 110,
    inputTokensDetails: { cached_tokens: 60 },
  };
  const respond = ({ input, systemInstructions }) => {
    const fresh = input.slice(input.findLastIndex(({ type }) => type === "function_call") + 1);
    const { calls, reply } = stage.ask(JSON.stringify([systemInstructions, fresh]));
    const asItem = ({ id, tool, args }) => {
      const text = typeof args === "string" ? args : JSON.stringify(args);
      return { type: "function_call", callId: id, name: tool, arguments: text };
    };
    const content = [{ type: "output_text", text: reply }];
    return calls?.map(asItem) ?? [{ type: "message", role: "assistant", status: "completed", content }];
  };
  return {
    getResponse: async (request) => ({ output: respond(request), usage: new Usage(usage) }),
    async *getStreamedResponse(request) {
      yield { type: "response_done", response: { id: "response", output: respond(request), usage } };
    },
  };
}

const toolOf = (stage, more = {}) =>
  tool({ name: TOOL, description: "Reads", parameters: PATH_SCHEMA, execute: stage.execute, ...more });
const agentOf = (stage, more = {}) =>
  new Agent({ name: "clerk", instructions: "Be brief.", model: scriptedModel(stage), tools: [toolOf(stage)], ...more });

describe.each([false, true])("streaming: %s", (stream) => {
  const finish = async (pending) => {
    const result = await pending;
    if (stream) for await (const _event of result);
    await result.completed;
    return result;
  };
  const play = (stage, { agent = agentOf(stage), input = stage.play.prompt, ...options } = {}) =>
    finish(guard(run, { monitor: stage.monitor })(agent, input, { stream, maxTurns: MAX_TURNS, ...options }));
  const stopped = (pending) => expect(pending).rejects.toBeInstanceOf(GuardError);

  const driver = async (given) => {
    const stage = new Stage(given);
    await play(stage).catch((error) => expect(error).toBeInstanceOf(GuardError));
    return stage.played;
  };
  const cannot = stream
    ? noSendingBack(
        "The reply has been streamed to the caller before the guard sees it, and the run cannot be prolonged",
      )
    : {};
  adapterContract("OpenAI Agents", driver, { cannot });

  test("nudges two agents that hand a request back and forth", async () => {
    const handOver = (turn) => ({
      calls: [{ tool: turn % 2 ? "transfer_to_billing" : "transfer_to_repairs", args: {} }],
    });
    const model = (told, turn) =>
      told.includes("Do not hand it over") ? { reply: "I will refund it." } : handOver(turn);
    const stage = new Stage({ ...HEALTHY, model });
    const [billing, repairs] = ["billing", "repairs"].map((name) => agentOf(stage, { name }));
    billing.handoffs = [repairs];
    repairs.handoffs = [billing];
    await play(stage, { agent: billing });
    expect(stage.eventsOf("handoff")).toHaveLength(6);
    expect(stage.played.runs).toMatchObject([{ status: "ok", findings: ["handoff_loop"] }]);
  });

  test("records the compactions that are made during the run", async () => {
    const stage = new Stage(HEALTHY);
    const summary = () => ({ type: "compaction", encrypted_content: `summary ${stage.told.length}` });
    const { getResponse, getStreamedResponse } = scriptedModel(stage);
    const compacted = (response) => ({ ...response, output: [summary(), ...response.output] });
    const model = {
      getResponse: async (request) => compacted(await getResponse(request)),
      async *getStreamedResponse(request) {
        for await (const event of getStreamedResponse(request)) yield { ...event, response: compacted(event.response) };
      },
    };
    await play(stage, { agent: agentOf(stage, { model }), input: [summary(), { role: "user", content: "Go on." }] });
    expect(stage.eventsOf("compaction")).toHaveLength(stage.told.length - 1);
  });

  test("records the prompt, each response before its calls, and the reply", async () => {
    const stage = new Stage(HEALTHY);
    await play(stage);
    expect(stage.events.slice(0, 4)).toMatchObject([
      { type: "run_start", input: HEALTHY.prompt },
      { type: "prompt", text: "Be brief." },
      { type: "model_response", inputTokens: 100, cacheReadTokens: 60, outputTokens: 10 },
      { type: "tool_call", tool: TOOL, args: { path: "index.txt" } },
    ]);
    expect(stage.events.slice(-2)).toMatchObject([
      { type: "model_response", inputTokens: 100, cacheReadTokens: 60, text: "There are twelve blue mugs." },
      { type: "run_end", reply: "There are twelve blue mugs." },
    ]);
  });

  test("keeps a runner's filter, listeners and turn limit", async () => {
    const stage = new Stage(LOOPING);
    const callModelInputFilter = ({ modelData }) => ({
      input: [...modelData.input, { role: "user", content: "Hurry." }],
    });
    const runner = guard(new Runner({ callModelInputFilter }), { monitor: stage.monitor });
    const listener = vi.fn();
    runner.on("agent_tool_end", listener);
    const pending = finish(runner.run(agentOf(stage), "Count.", { stream, maxTurns: 4 }));
    await expect(pending).rejects.toBeInstanceOf(MaxTurnsExceededError);
    expect(stage.told[3]).toMatch(/Hurry.*Telltale: /);
    expect([listener.mock.calls.length, stage.statuses]).toEqual([4, ["error"]]);
  });

  test("keeps concurrent runs of one agent apart, and leaves its unguarded runs alone", async () => {
    const stage = new Stage(LOOPING);
    const agent = agentOf(stage);
    const unguarded = () => expect(finish(run(agent, "Count.", { stream, maxTurns: 9 }))).rejects.toThrow(/Max turns/);
    await Promise.all([stopped(play(stage, { agent })), stopped(play(stage, { agent })), unguarded()]);
    expect([stage.ran.length, stage.statuses]).toEqual([4 + 4 + 9, ["stopped", "stopped"]]);
    expect(agent.tools[0].inputGuardrails).toEqual([]);
  });

  test("follows a handoff", async () => {
    const handOff = { calls: [{ tool: "transfer_to_clerk", args: {} }] };
    const stage = new Stage({ ...LOOPING, model: (_told, turn) => (turn ? read("stock.txt") : handOff) });
    await stopped(play(stage, { agent: agentOf(stage, { name: "desk", tools: [], handoffs: [agentOf(stage)] }) }));
    expect([stage.eventsOf("handoff"), stage.ran.length]).toMatchObject([[{ to: "clerk" }], 4]);
  });

  test("guards the tools of an MCP server", async () => {
    const stage = new Stage(LOOPING);
    const server = {
      name: "files",
      listTools: async () => [{ name: TOOL, inputSchema: PATH_SCHEMA }],
      callTool: async (_name, args) => [{ type: "text", text: await stage.execute(args) }],
    };
    await stopped(play(stage, { agent: agentOf(stage, { tools: [], mcpServers: [server] }) }));
    expect(stage.ran).toHaveLength(4);
  });

  test("keeps the nudge out of a session's history", async () => {
    const stage = new Stage({ ...LOOPING, model: (_told, turn) => (turn < 3 ? read("a") : { reply: "Unknown." }) });
    const session = new MemorySession();
    await play(stage, { session });
    expect(stage.told[3]).toContain("Telltale");
    expect(JSON.stringify(await session.getItems())).toMatch(/^(?!.*Telltale).*blue mugs.*Unknown/);
  });

  test("records a call that the user's guardrail refuses as blocked", async () => {
    const stage = new Stage(HEALTHY);
    const refuse = { name: "no", run: async () => ({ behavior: { type: "rejectContent", message: "No." } }) };
    await play(stage, { agent: agentOf(stage, { tools: [toolOf(stage, { inputGuardrails: [refuse] })] }) });
    expect([stage.ran, stage.eventsOf("tool_result").map(({ blocked }) => blocked)]).toEqual([[], [true, true, true]]);
  });

  test("records a call with broken arguments as failed", async () => {
    const model = (_told, turn) => (turn ? { reply: "I cannot." } : { calls: [{ tool: TOOL, args: "{path" }] });
    const stage = new Stage({ ...HEALTHY, model });
    await play(stage);
    expect(stage.played.runs).toMatchObject([{ status: "ok", failedCalls: 1 }]);
  });

  test("records an approved call in the run that goes on from a saved state", async () => {
    const stage = new Stage({ ...HEALTHY, model: (_told, turn) => (turn ? { reply: "Six." } : read("north.txt")) });
    const newAgent = () => agentOf(stage, { tools: [toolOf(stage, { needsApproval: true })] });
    const agent = newAgent();
    const input = await RunState.fromString(agent, (await play(stage, { agent: newAgent() })).state.toString());
    input.approve(input.getInterruptions()[0]);
    await play(stage, { agent, input });
    expect(stage.eventsOf("approval_request")).toMatchObject([{ action: TOOL }]);
    expect(stage.eventsOf("tool_result")).toMatchObject([{ output: "Six blue mugs, says north.txt" }]);
    expect(stage.statuses).toEqual(["ok", "ok"]);
  });

  test("ends an aborted run as cancelled", async () => {
    const stage = new Stage(LOOPING);
    const controller = new AbortController();
    const agent = agentOf(stage, { tools: [toolOf(stage, { execute: async () => controller.abort() })] });
    await play(stage, { agent, signal: controller.signal }).catch(() => {});
    expect(stage.statuses).toEqual(["cancelled"]);
  });
});

test("stops the loop of a model that reports no usage", async () => {
  const stage = new Stage(LOOPING);
  const { getResponse } = scriptedModel(stage);
  const model = { getResponse: async (request) => ({ ...(await getResponse(request)), usage: new Usage() }) };
  const pending = guard(run, { monitor: stage.monitor })(agentOf(stage, { model }), "Count.", { maxTurns: MAX_TURNS });
  await expect(pending).rejects.toBeInstanceOf(GuardError);
  expect(stage.ran).toHaveLength(4);
});

test("says what it takes when it is given an agent", () => {
  expect(() => guard(new Agent({ name: "clerk" }))).toThrow("the SDK's run function or a Runner");
});
