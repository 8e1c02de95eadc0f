// A model that searches for the same thing for ever, until the guard stops it: node examples/openai-agents.mjs
import { Agent, run, setTraceProcessors, tool, Usage } from "@openai/agents";
import { GuardError } from "agent-telltale";
import { guard } from "agent-telltale/openai-agents";
import { z } from "zod";

// The SDK would otherwise send its traces to OpenAI.
setTraceProcessors([]);

// Put your own model here.
const model = {
  getResponse: async () => ({
    output: [{ type: "function_call", callId: crypto.randomUUID(), name: "search", arguments: '{"q":"blue mug"}' }],
    usage: new Usage({ requests: 1, inputTokens: 100, outputTokens: 10 }),
  }),
};

const search = tool({
  name: "search",
  description: "Searches the catalogue",
  parameters: z.object({ q: z.string() }),
  execute: async ({ q }) => {
    console.log(`Searching for ${q}`);
    return [];
  },
});
const agent = new Agent({ name: "orders", model, tools: [search] });

try {
  const { finalOutput } = await guard(run)(agent, "Reorder the blue mugs", { maxTurns: 50 });
  console.log(finalOutput);
} catch (error) {
  if (!(error instanceof GuardError)) throw error;
  console.log(error.message);
}
