import { describe, expect, it } from "vitest";
import { bodies, eventsOf, span } from "../../../../../test/otlp-spans.js";

const entity = (position, kind, name, input, output) =>
  span(position, {
    "traceloop.span.kind": kind,
    "traceloop.entity.name": name,
    "traceloop.entity.input": input,
    "traceloop.entity.output": output,
  });

describe("OpenLLMetry spans", () => {
  it("give a run from a workflow, its tasks and its numbered messages", () => {
    const events = eventsOf(
      entity([1, 0, 0, 50], "workflow", "gardener", { args: ["Water bed 3"], kwargs: {} }, '"Watered."'),
      entity([2, 1, 0, 40], "task", "plan"),
      span([3, 2, 0, 10], {
        "llm.request.type": "chat",
        "gen_ai.prompt.0.role": "system",
        "gen_ai.prompt.0.content": [{ type: "text", text: "Tend the beds." }],
        "gen_ai.completion.0.content": '[{"type":"rose"}]',
        "gen_ai.completion.0.finish_reason": "tool_calls",
        "gen_ai.completion.0.tool_calls.0.id": "c1",
        "gen_ai.completion.0.tool_calls.0.name": "water",
        "gen_ai.usage.completion_tokens": 5,
      }),
      entity([4, 2, 20, 30], "tool", "water", { args: [], kwargs: { bed: 3 } }, { litres: 2 }),
      span([5, 2, 31, 32], { "llm.request.type": "embedding", "gen_ai.prompt.0.content": "rose" }),
    );
    expect(bodies(events)).toEqual([
      { type: "run_start", input: "Water bed 3" },
      { type: "prompt", text: "Tend the beds." },
      { type: "model_response", text: '[{"type":"rose"}]', finishReason: "tool_calls", outputTokens: 5 },
      { type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" },
      { type: "tool_result", call: "c1", output: { litres: 2 } },
      { type: "run_end", status: "ok", reply: "Watered." },
    ]);
    expect(events[0].agent).toBe("gardener");
  });

  it("drop what LangChain adds to each call, which would make the same call look new", () => {
    const input = { input_str: "{'bed': 3}", inputs: { bed: 3 }, metadata: { langgraph_step: 4 }, kwargs: {} };
    const output = { output: { lc: 1, kwargs: { content: "wet", tool_call_id: "c1" } }, kwargs: {} };
    expect(bodies(eventsOf(entity([2, 1, 0, 1], "tool", "water", input, output))).slice(1)).toEqual([
      { type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" },
      { type: "tool_result", call: "c1", output: "wet" },
    ]);
  });

  it("give no reply for a workflow that returns nothing", () => {
    expect(bodies(eventsOf(entity([1, 0, 0, 1], "workflow", "gardener", undefined, "null")), "run_end")).toStrictEqual([
      { type: "run_end", status: "ok" },
    ]);
  });
});
