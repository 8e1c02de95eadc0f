import { describe, expect, it } from "vitest";
import { bodies, eventsOf, span } from "../../../../../test/otlp-spans.js";

const kind = (position, spanKind, name, attributes = {}, more = {}) =>
  span(position, { "openinference.span.kind": spanKind, ...attributes }, { name, ...more });

describe("OpenInference spans", () => {
  it("give a run, with flattened messages in the order of their numbers", () => {
    const events = eventsOf(
      kind([1, 0, 0, 50], "AGENT", "run", {
        "agent.name": "gardener",
        "session.id": "spring",
        "output.value": "Watered.",
      }),
      kind([2, 1, 0, 10], "LLM", "chat", {
        "llm.input_messages.10.message.role": "user",
        "llm.input_messages.10.message.contents.0.message_content.type": "text",
        "llm.input_messages.10.message.contents.0.message_content.text": "Water bed 3",
        "llm.input_messages.2.message.role": "user",
        "llm.input_messages.2.message.content": "Hello",
        "llm.output_messages.0.message.tool_calls.0.tool_call.id": "c1",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "water",
        "llm.model_name": "fern",
        "llm.token_count.prompt": 9,
        "llm.token_count.prompt_details.cache_read": 6,
        "llm.token_count.prompt_details.cache_write": 2,
        "llm.invocation_parameters": { max_tokens: 50, seed: 4 },
        "output.value": { choices: [{ finish_reason: "tool_calls" }] },
      }),
      kind(
        [3, 1, 20, 30],
        "TOOL",
        "water",
        { "tool.parameters": { type: "object" }, "input.value": { bed: 3 }, "output.value": "wet" },
        { status: "ok" },
      ),
    );
    expect(bodies(events)).toEqual([
      { type: "run_start", input: "Water bed 3" },
      {
        type: "model_response",
        model: "fern",
        finishReason: "tool_calls",
        inputTokens: 9,
        cacheReadTokens: 6,
        cacheWriteTokens: 2,
        maxTokens: 50,
        settings: { seed: 4 },
      },
      { type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" },
      { type: "tool_result", call: "c1", output: "wet" },
      { type: "run_end", status: "ok", reply: "Watered." },
    ]);
    expect(events[1]).toMatchObject({ agent: "gardener", session: "spring" });
  });

  it("leave a tool's output to be judged, since any return has the status OK", () => {
    const events = eventsOf(
      kind([1, 0, 0, 1], "TOOL", "water", { "output.value": { error: "dry" } }, { status: "ok" }),
      kind([2, 0, 2, 3], "TOOL", "weed", {}, { status: "ok" }),
    );
    expect(bodies(events, "tool_result").map(({ ok }) => ok)).toEqual([undefined, true]);
  });

  it("take hidden content for unknown", () => {
    const hidden = { "input.value": "__REDACTED__", "output.value": "__REDACTED__" };
    const events = eventsOf(kind([1, 0, 0, 9], "AGENT", "run", hidden), kind([2, 1, 1, 2], "TOOL", "water", hidden));
    expect(events).toHaveLength(4);
    expect(JSON.stringify(events)).not.toContain("REDACTED");
  });

  it("keep a LangGraph graph in one run, and its tool's output free of the call id", () => {
    const message = (type, content) => ({ type, data: { type, content } });
    const events = eventsOf(
      kind([1, 0, 0, 50], "CHAIN", "LangGraph", {
        "input.value": { messages: [message("human", "Water bed 3")] },
        "output.value": { messages: [message("human", "Water bed 3"), message("ai", "The tap is shut.")] },
      }),
      kind([2, 1, 0, 10], "AGENT", "agent", { metadata: { langgraph_node: "agent" } }),
      kind([3, 2, 0, 10], "LLM", "chat"),
      kind([4, 1, 20, 30], "TOOL", "water", {
        "output.value": { type: "tool", data: { content: "shut", tool_call_id: "c1", status: "error" } },
      }),
    );
    expect(bodies(events, "run_start", "tool_result", "run_end")).toEqual([
      { type: "run_start", input: "Water bed 3" },
      { type: "tool_result", call: "c1", output: "shut", ok: false },
      { type: "run_end", status: "ok", reply: "The tap is shut." },
    ]);
  });

  it("score a retrieval by its best document, and not at all without scores", () => {
    const events = eventsOf(
      kind([2, 1, 0, 1], "RETRIEVER", "almanac", {
        "retrieval.documents.0.document.score": 0.2,
        "retrieval.documents.1.document.score": 0.9,
      }),
      kind([3, 1, 2, 3], "RETRIEVER", "notes", {
        "input.value": "frost",
        "retrieval.documents.0.document.content": "May",
      }),
    );
    expect(bodies(events, "retrieval")).toStrictEqual([
      { type: "retrieval", source: "almanac", score: 0.9, content: { documents: [{ score: 0.2 }, { score: 0.9 }] } },
      { type: "retrieval", source: "notes", content: { query: "frost", documents: [{ content: "May" }] } },
    ]);
  });

  it.each([
    ["BLOCKED", "unset", false],
    [{ validation_passed: false }, "ok", false],
    [{ tripwire_triggered: false }, "ok", true],
    ["Nothing was blocked", "ok", true],
    [undefined, "error", false],
    [undefined, "unset", true],
  ])("read a guardrail's output %j with status %s", (output, status, allowed) => {
    const events = eventsOf(kind([2, 1, 0, 1], "GUARDRAIL", "pesticide", { "output.value": output }, { status }));
    expect(bodies(events, "guardrail")).toEqual([{ type: "guardrail", action: "pesticide", allowed }]);
  });

  it("give a handoff instead of a call", () => {
    expect(bodies(eventsOf(kind([2, 1, 0, 1], "TOOL", "handoff to pruner"))).slice(1)).toEqual([
      { type: "handoff", to: "pruner" },
    ]);
  });
});
