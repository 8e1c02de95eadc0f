import { describe, expect, it } from "vitest";
import { agent, asking, bodies, chat, eventsOf, span, text, tool } from "../../../../../test/otlp-spans.js";

const ALONE = [1, 0, 0, 10];

describe("GenAI spans", () => {
  it("give a run with its prompt, response, call and reply", () => {
    const events = eventsOf(
      agent([1, 0, 0, 50], "gardener", {
        "gen_ai.conversation.id": "spring",
        "gen_ai.input.messages": [text("user", "Hello"), text("assistant", "Hi"), text("user", "Water bed 3")],
        "gen_ai.output.messages": [
          {
            role: "assistant",
            parts: [
              { type: "text", content: "On it." },
              { type: "tool_call", name: "water" },
              { type: "text", content: "Watered." },
            ],
          },
        ],
      }),
      chat([2, 1, 0, 10], {
        "gen_ai.system_instructions": [{ type: "text", content: "Tend the beds." }],
        "gen_ai.output.messages": [{ role: "assistant", parts: [{ type: "reasoning", content: "It is dry." }] }],
        "gen_ai.request.model": "fern",
        "gen_ai.response.model": "fern-2",
        "gen_ai.response.finish_reasons": ["length"],
        "gen_ai.request.max_tokens": 7,
        "gen_ai.request.temperature": 0,
        "gen_ai.usage.input_tokens": "90",
        "gen_ai.usage.cache_read.input_tokens": 60,
        "gen_ai.usage.cache_creation.input_tokens": 20,
        "gen_ai.usage.output_tokens": 7,
      }),
      tool([3, 1, 20, 30], "water", {
        "gen_ai.tool.call.id": "c1",
        "gen_ai.tool.call.arguments": { bed: 3 },
        "gen_ai.tool.call.result": '"wet"',
      }),
    );
    expect(bodies(events)).toStrictEqual([
      { type: "run_start", input: "Water bed 3" },
      { type: "prompt", text: "Tend the beds." },
      {
        type: "model_response",
        reasoning: "It is dry.",
        finishReason: "length",
        model: "fern-2",
        inputTokens: 90,
        cacheReadTokens: 60,
        cacheWriteTokens: 20,
        outputTokens: 7,
        maxTokens: 7,
        settings: { temperature: 0 },
      },
      { type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" },
      { type: "tool_result", call: "c1", output: "wet" },
      { type: "run_end", status: "ok", reply: "Watered." },
    ]);
    expect(new Set(events.map((event) => `${event.agent} ${event.session}`))).toEqual(new Set(["gardener spring"]));
  });

  it("leave out what was not captured", () => {
    const uncaptured = chat([2, 1, 0, 10], { "gen_ai.output.messages": [{ role: "assistant", parts: [] }] });
    expect(bodies(eventsOf(agent([1, 0, 0, 50]), uncaptured, tool([3, 1, 20, 30], "water")))).toStrictEqual([
      { type: "run_start" },
      { type: "model_response" },
      { type: "tool_call", tool: "water", call: "0000000000000003" },
      { type: "tool_result", call: "0000000000000003" },
      { type: "run_end", status: "ok" },
    ]);
  });

  it("give an empty reply where content is captured and the model said nothing", () => {
    const silent = {
      "gen_ai.input.messages": [text("user", "Well?")],
      "gen_ai.output.messages": [{ role: "assistant", parts: [] }],
    };
    expect(eventsOf(chat(ALONE, silent)).at(-1)).toMatchObject({ type: "run_end", reply: "" });
  });

  it("take messages that a length limit has cut for unknown", () => {
    const events = eventsOf(chat(ALONE, { "gen_ai.output.messages": '[{"role":"assistant","parts":[{"ty' }));
    expect(bodies(events, "model_response")).toStrictEqual([{ type: "model_response" }]);
  });

  it.each([
    [
      "message events",
      [
        { name: "gen_ai.user.message", attributes: { content: "Rain?" } },
        { name: "gen_ai.choice", attributes: { message: '{"content":"None."}' } },
      ],
    ],
    [
      "events with a body",
      [
        { name: "gen_ai.user.message", attributes: { "gen_ai.event.content": '{"content":"Rain?"}' } },
        { name: "gen_ai.choice", attributes: { "gen_ai.event.content": '{"message":{"content":"None."}}' } },
      ],
    ],
    [
      "content events",
      [
        { name: "gen_ai.content.prompt", attributes: { "gen_ai.prompt": '[{"role":"user","content":"Rain?"}]' } },
        { name: "gen_ai.content.completion", attributes: { "gen_ai.completion": "None." } },
      ],
    ],
    [
      "a details event",
      [
        {
          name: "gen_ai.client.inference.operation.details",
          attributes: {
            "gen_ai.input.messages": [text("user", "Rain?")],
            "gen_ai.output.messages": [text("assistant", "None.")],
          },
        },
      ],
    ],
  ])("of older versions are read from %s", (_, events) => {
    const older = { "gen_ai.system": "moss", "gen_ai.request.model": "fern", "gen_ai.usage.prompt_tokens": 4 };
    expect(bodies(eventsOf(span(ALONE, older, { events })))).toEqual([
      { type: "run_start", input: "Rain?" },
      { type: "model_response", text: "None.", model: "fern", inputTokens: 4 },
      { type: "run_end", status: "ok", reply: "None." },
    ]);
  });

  it("give retrievals, guardrails and handoffs", () => {
    const events = eventsOf(
      span([2, 1, 0, 1], {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.data_source.id": "almanac",
        "gen_ai.retrieval.documents": [{ score: 0.4 }, { score: 0.6 }],
      }),
      span([3, 1, 2, 3], {
        "gen_ai.operation.name": "guardrail_check",
        "gen_ai.guardrail.name": "pesticide",
        "gen_ai.guardrail.triggered": true,
      }),
      span([4, 1, 4, 5], { "gen_ai.operation.name": "agent_handoff", "gen_ai.handoff.to_agent": "pruner" }),
    );
    expect(bodies(events).slice(1)).toMatchObject([
      { type: "retrieval", source: "almanac", score: 0.6 },
      { type: "guardrail", action: "pesticide", allowed: false },
      { type: "handoff", to: "pruner" },
    ]);
  });

  it("from Google's ADK give their content, but not its placeholders or its summary of parallel calls", () => {
    const adk = (args, response) => ({
      "gcp.vertex.agent.tool_call_args": args,
      "gcp.vertex.agent.tool_response": response,
    });
    const events = eventsOf(
      tool([2, 1, 0, 1], "water", adk({}, { litres: 2 })),
      tool([3, 1, 2, 3], "water", adk({}, {})),
      tool([4, 1, 4, 5], "(merged tools)", {}, { name: "execute_tool (merged)" }),
    );
    expect(events.slice(1).map((event) => event.args ?? event.output)).toEqual([
      {},
      { litres: 2 },
      undefined,
      undefined,
    ]);
  });

  it("take a tool's arguments from the response that asked for it", () => {
    const events = eventsOf(chat([2, 1, 0, 5], asking(["c1", "water", '{"bed":3}'])), tool([3, 1, 6, 9], "water"));
    expect(bodies(events, "tool_call")).toEqual([{ type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" }]);
  });
});
