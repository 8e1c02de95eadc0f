import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import * as openai from "@openai/agents";
import * as ai from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import * as langchain from "langchain";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { monitorFor } from "../../src/index.js";
import { stuckRun } from "../serve.js";
import { block } from "./pages.js";
import { runFragment } from "./run-fragment.js";

// Nothing may go to a server of the developer's, to LangSmith or to OpenAI.
for (const name of Object.keys(process.env)) {
  if (/^(TELLTALE_URL|LANG(SMITH|CHAIN)_TRACING)/.test(name)) vi.stubEnv(name, undefined);
}
openai.setTraceProcessors([]);
// Telltale logs its findings, and LangChain what a callback throws.
for (const level of ["warn", "error"]) vi.spyOn(console, level).mockImplementation(() => {});

const prompt = "Reorder the blue mugs";
const QUERY = { q: "blue mug" };
const SEARCH = { name: "search", description: "Searches the catalogue" };
const schema = z.object({ q: z.string() });
const search = async () => "No matches";
const STOPPED = /^Telltale stopped this run\. /;

test("the listener hears of its agent's anomaly", async () => {
  const log = vi.fn();
  await runFragment(block("adapters ts 1"), { console: { log } });
  for (const event of stuckRun("orders", "r1")) monitorFor({ agent: "orders" }).record(event);
  expect(log.mock.calls).toEqual([[expect.stringContaining("3 times in a row")]]);
});

test("each of the AI SDK's three forms stops a model that loops", async () => {
  const call = () => ({
    type: "tool-call",
    toolCallId: crypto.randomUUID(),
    toolName: "search",
    input: JSON.stringify(QUERY),
  });
  const ending = { finishReason: { unified: "tool-calls" }, usage: { inputTokens: {}, outputTokens: {} } };
  const model = new MockLanguageModelV3({
    doGenerate: async () => ({ content: [call()], warnings: [], ...ending }),
    doStream: async () => ({ stream: convertArrayToReadableStream([call(), { type: "finish", ...ending }]) }),
  });
  const tools = { search: ai.tool({ inputSchema: schema, execute: search }) };
  const [generateText, save] = [vi.fn(ai.generateText), vi.fn()];
  const { stepCountIs, streamText, ToolLoopAgent } = ai;
  const given = { generateText, stepCountIs, streamText, ToolLoopAgent, model, tools, prompt, save };
  const { agent, result } = await runFragment(block("adapters ts 2"), given);

  expect((await generateText.mock.results[0].value).text).toMatch(STOPPED);
  expect((await agent.generate({ prompt })).text).toMatch(STOPPED);
  await result.consumeStream();
  expect(save.mock.calls).toEqual([[expect.stringMatching(STOPPED)]]);
});

test("OpenAI's run and its Runner both nudge a model out of its loop", async () => {
  // It must heed the nudge, since a stop would throw before the example's last line.
  const reply = {
    type: "message",
    role: "assistant",
    content: [{ type: "output_text", text: "We sell no blue mugs." }],
  };
  const call = () => ({
    type: "function_call",
    callId: crypto.randomUUID(),
    name: "search",
    arguments: JSON.stringify(QUERY),
  });
  const getResponse = async ({ input }) => ({
    output: [JSON.stringify(input).includes("3 times in a row") ? reply : call()],
    usage: new openai.Usage(),
  });
  const tools = [openai.tool({ ...SEARCH, parameters: schema, execute: search })];
  const agent = new openai.Agent({ name: "shop", model: { getResponse }, tools });
  const { result, runner } = await runFragment(block("adapters ts 3"), {
    run: openai.run,
    Runner: openai.Runner,
    agent,
  });

  expect(result.finalOutput).toBe("We sell no blue mugs.");
  expect((await runner.run(agent, prompt)).finalOutput).toBe("We sell no blue mugs.");
});

test("LangChain's agent and a hand-built graph both stop a model that loops", async () => {
  const toolCalls = Array.from({ length: 50 }, (_, turn) => [{ id: `call-${turn}`, name: "search", args: QUERY }]);
  const model = new langchain.FakeToolCallingModel({ toolCalls });
  const tools = [langchain.tool(search, { ...SEARCH, schema })];
  const builder = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: await model.invoke(messages) }))
    .addNode("tools", new ToolNode(tools))
    .addEdge("__start__", "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model");
  const given = { createAgent: langchain.createAgent, model, tools, builder };
  const { agent, graph } = await runFragment(block("adapters ts 4"), given);

  expect((await agent.invoke({ messages: prompt })).messages.at(-1).text).toMatch(STOPPED);
  await expect(graph.invoke({ messages: prompt })).rejects.toThrow(STOPPED);
});
