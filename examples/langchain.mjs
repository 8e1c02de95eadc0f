// A model that searches for the same thing for ever, until the guard stops it: node examples/langchain.mjs
import { guard } from "agent-telltale/langchain";
import { createAgent, FakeToolCallingModel, tool } from "langchain";
import { z } from "zod";

// LangChain would otherwise send its traces to LangSmith, if your shell says so.
for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete process.env[name];

// Put your own model here.
const model = new FakeToolCallingModel({
  toolCalls: Array.from({ length: 50 }, (_, turn) => [{ id: `call-${turn}`, name: "search", args: { q: "blue mug" } }]),
});

const search = tool(
  async ({ q }) => {
    console.log(`Searching for ${q}`);
    return "No matches";
  },
  { name: "search", description: "Searches the catalogue", schema: z.object({ q: z.string() }) },
);

const agent = guard(createAgent({ model, tools: [search] }));
const { messages } = await agent.invoke({ messages: "Reorder the blue mugs" });
console.log(messages.at(-1).text);
