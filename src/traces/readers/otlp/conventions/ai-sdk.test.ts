import { describe, expect, it } from "vitest";
import { bodies, eventsOf, span } from "../../../../../test/otlp-spans.js";

const ai = (position, operation, attributes = {}) =>
  span(position, { "ai.operationId": `ai.${operation}`, "ai.telemetry.functionId": "gardener", ...attributes });
const ASKING = {
  "ai.response.text": "",
  "ai.response.toolCalls": [{ toolCallId: "c1", toolName: "water", input: { bed: 3 } }],
  "ai.usage.promptTokens": 9,
};

describe("the AI SDK's own spans", () => {
  it("give the response before the call that ran inside its span, and count tokens once", () => {
    const events = eventsOf(
      ai([1, 0, 0, 50], "streamText", {
        "ai.prompt": { prompt: "Water bed 3" },
        "ai.response.text": "Watered.",
        "ai.usage.inputTokens": 9,
      }),
      ai([2, 1, 0, 30], "streamText.doStream", {
        ...ASKING,
        "gen_ai.usage.input_tokens": 9,
        "ai.usage.inputTokenDetails.cacheReadTokens": 6,
        "ai.usage.inputTokenDetails.cacheWriteTokens": 2,
      }),
      ai([3, 2, 20, 29], "toolCall", {
        "ai.toolCall.name": "water",
        "ai.toolCall.id": "c1",
        "ai.toolCall.args": { bed: 3 },
        "ai.toolCall.result": '"wet"',
      }),
      ai([4, 3, 21, 22], "embed.doEmbed", { "gen_ai.system": "moss", "gen_ai.request.model": "spore" }),
    );
    expect(bodies(events)).toEqual([
      { type: "run_start", input: "Water bed 3" },
      { type: "model_response", text: "", inputTokens: 9, cacheReadTokens: 6, cacheWriteTokens: 2 },
      { type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" },
      { type: "tool_result", call: "c1", output: "wet" },
      { type: "run_end", status: "ok", reply: "Watered." },
    ]);
    expect(events[1]).toMatchObject({ agent: "gardener", time: events[2].time });
  });

  it("give the failure of a call to an unknown tool, which has no span", () => {
    const result = { type: "tool-result", toolCallId: "c1", output: { type: "error-text", value: "no such tool" } };
    const events = eventsOf(
      ai([2, 1, 0, 10], "generateText.doGenerate", ASKING),
      ai([3, 1, 20, 30], "generateText.doGenerate", { "ai.prompt.messages": [{ role: "tool", content: [result] }] }),
    );
    expect(bodies(events, "tool_result")).toEqual([
      { type: "tool_result", call: "c1", output: "no such tool", ok: false },
    ]);
  });

  it("give an empty reply only if the model had finished", () => {
    const root = ai([1, 0, 0, 50], "generateText", { "ai.response.text": "" });
    const end = (attributes) => eventsOf(root, ai([2, 1, 0, 10], "generateText.doGenerate", attributes)).at(-1);
    expect(end({ "ai.response.text": "" })).toHaveProperty("reply", "");
    expect(end(ASKING)).not.toHaveProperty("reply");
  });
});
