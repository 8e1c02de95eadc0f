import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { agent, asking, chat, request, span, tool } from "../../../../test/otlp-spans.js";
import { jsonLines, readPaths, readTrace } from "../../../../test/read-trace.js";
import { otlp } from "./format.js";

const options = { formats: [otlp] };
const SPANS = [chat([2, 1, 0, 10]), tool([3, 1, 20, 30], "water"), agent([1, 0, 0, 40], "gardener")];

function readFiles(...contents) {
  const folder = mkdtempSync(join(tmpdir(), "telltale-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [index, content] of contents.entries())
    writeFileSync(join(folder, `${index}.json`), JSON.stringify(content));
  return readPaths([folder], options);
}

describe("OTLP files", () => {
  it("give the same events as one request, as lines, as an array and as several files", async () => {
    const { events, format } = await readTrace(request(...SPANS), options);
    expect(format).toBe("otlp");
    expect(events.map((event) => event.type)).toEqual([
      "run_start",
      "model_response",
      "tool_call",
      "tool_result",
      "run_end",
    ]);
    const apart = SPANS.toReversed().map((one) => request(one));
    expect((await readTrace(jsonLines(apart), options)).events).toEqual(events);
    expect((await readTrace(apart, options)).events).toEqual(events);
    expect((await readFiles(...apart, request(...SPANS))).events).toEqual(events);
  });

  it("place each event at its span", async () => {
    const { places } = await readTrace(jsonLines([request(SPANS[0], SPANS[1]), request(SPANS[2])]), options);
    expect(places.map((place) => place.line)).toEqual([2, 1, 1, 1, 2]);
    expect(places[2].path).toBe("resourceSpans[1].scopeSpans[0].spans[0]");
  });

  it("keep traces apart even where their ids start alike and their span ids repeat", async () => {
    const twin = SPANS.map((one) => ({ ...one, traceId: `${one.traceId.slice(0, -1)}f` }));
    const { events } = await readTrace(request(...SPANS, ...twin), options);
    expect(new Set(events.map((event) => event.run)).size).toBe(2);
    expect(new Set(events.map((event) => event.id)).size).toBe(10);
  });

  it("warn when no span is an agent's", async () => {
    const embedding = span([2, 1, 0, 5], { "gen_ai.operation.name": "embeddings" });
    const result = await readTrace(request(span([1, 0, 0, 9], { "http.route": "/" }), embedding), options);
    expect(result).toMatchObject({ events: [], problems: [] });
    expect(result.warnings).toMatchObject([{ message: expect.stringContaining("no agent's spans: of 2 spans") }]);
  });

  it("report a bad span, and read the rest past logs and metrics", async () => {
    const bad = request({ ...SPANS[0], traceId: "" });
    const result = await readTrace(jsonLines([request(SPANS[1]), { resourceMetrics: [] }, bad]), options);
    expect(result.problems).toMatchObject([{ line: 3, message: 'a span needs a "traceId"' }]);
    expect(result.events.map((event) => event.type)).toEqual(["run_start", "tool_call", "tool_result"]);
  });

  it("give valid events whatever the attributes hold", async () => {
    const kinds = fc.constantFrom(
      ...["chat", "execute_tool", "invoke_agent", "retrieval"].map((kind) => ({ "gen_ai.operation.name": kind })),
      ...["LLM", "TOOL", "AGENT", "GUARDRAIL", "RETRIEVER"].map((kind) => ({ "openinference.span.kind": kind })),
      ...["tool", "agent", "task"].map((kind) => ({ "traceloop.span.kind": kind })),
      ...["ai.toolCall", "ai.streamText", "ai.streamText.doStream"].map((kind) => ({ "ai.operationId": kind })),
      { "llm.request.type": "chat" },
      { "gen_ai.operation.name": "chat", ...asking(["c", "water"]) },
    );
    const keys = fc.constantFrom(
      ...[
        "input.messages",
        "output.messages",
        "system_instructions",
        "prompt.0.content",
        "completion.0.tool_calls",
      ].map((key) => `gen_ai.${key}`),
      ...[
        "gen_ai.retrieval.documents",
        "gen_ai.tool.call.result",
        "gen_ai.usage.input_tokens",
        "input.value",
        "output.value",
      ],
      ...[
        "traceloop.entity.input",
        "traceloop.entity.output",
        "ai.prompt",
        "ai.prompt.messages",
        "ai.response.toolCalls",
      ],
    );
    const names = fc.constantFrom(
      "role",
      "parts",
      "content",
      "type",
      "text",
      "name",
      "kwargs",
      "args",
      "messages",
      "__proto__",
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, 1, "", "tool_call", "tool", "[{"),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(names, tie("value"), { maxKeys: 4 }),
      ),
    }));
    const small = fc.integer({ min: 1, max: 8 });
    const spans = fc
      .tuple(fc.tuple(small, fc.nat(8), small, small), kinds, fc.dictionary(keys, value))
      .map(([position, kind, attributes]) => span(position, { ...attributes, ...kind }));
    const property = fc.asyncProperty(fc.array(spans, { minLength: 1 }), async (trace) => {
      const { events, problems } = await readTrace(request(...trace), options);
      expect(problems).toEqual([]);
      expect(new Set(events.map((event) => event.id)).size).toBe(events.length);
    });
    await fc.assert(property, { seed: 2, numRuns: 200 });
  });
});
