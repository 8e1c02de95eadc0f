// A model that searches for the same thing for ever, until the guard stops it: node examples/ai-sdk.mjs
import { guard } from "agent-telltale/ai-sdk";
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";

// Put your own model here.
const model = new MockLanguageModelV3({
  doGenerate: async () => ({
    content: [{ type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "search", input: '{"q":"blue mug"}' }],
    finishReason: { unified: "tool-calls" },
    usage: { inputTokens: { total: 100 }, outputTokens: { total: 10 } },
    warnings: [],
  }),
});

const tools = {
  search: tool({
    inputSchema: z.object({ q: z.string() }),
    execute: async ({ q }) => {
      console.log(`Searching for ${q}`);
      return [];
    },
  }),
};

const { text } = await generateText(
  guard({ model, tools, prompt: "Reorder the blue mugs", stopWhen: stepCountIs(50) }),
);
console.log(text);
