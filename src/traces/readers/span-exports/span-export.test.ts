import { expect, it } from "vitest";
import { jsonLines, readPaths, readTrace } from "../../../../test/read-trace.js";
import { outcomesOf, readTranscripts } from "../../../../test/read-transcripts.js";
import { jaegerTrace, langfuseObservations, langsmithRuns, phoenixSpans } from "../../../../test/span-exports.js";
import { VALID_TRACES } from "../../../../test/valid-traces.js";
import { DEFAULT_LIMITS } from "../../../core/events/limits.js";

const trace = {
  id: langfuseObservations[0].traceId,
  timestamp: "2026-04-01T08:00:00Z",
  bookmarked: false,
  name: "shop",
  sessionId: "t1",
};
const snakeCase = (row) =>
  Object.fromEntries(Object.entries(row).map(([key, value]) => [key.replace(/[A-Z]/g, "_$&").toLowerCase(), value]));
const cell = (value) =>
  `"${(typeof value === "string" ? value : value === null ? "" : JSON.stringify(value)).replaceAll('"', '""')}"`;
const csv = (rows) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.map(cell)}\n`).join("");
const [root, ...children] = langsmithRuns;

function expectTheRun({ problems, events }) {
  const of = (type) => events.filter((event) => event.type === type);
  expect([problems, outcomesOf(events)]).toEqual([[], ["find_order failed", "find_order unjudged"]]);
  expect(of("run_start")).toMatchObject([{ input: "Where is my order?", session: "t1" }]);
  expect(of("model_response").map(({ inputTokens }) => inputTokens)).toEqual([100, 100, 100]);
  expect(of("tool_result").map(({ output }) => output)).toEqual([
    expect.stringContaining("no such order"),
    expect.stringContaining("It's shipped"),
  ]);
  expect(of("run_end")).toMatchObject([{ status: "ok", reply: "Order 7 is shipped." }]);
}

it.each([
  [
    "langfuse",
    "a trace's download",
    { trace: { ...trace, observations: langfuseObservations }, observations: langfuseObservations },
  ],
  ["langfuse", "a page of the API", { data: langfuseObservations.toReversed(), meta: {} }],
  ["langfuse", "blob storage", jsonLines(langfuseObservations.map(snakeCase))],
  ["langfuse", "CSV", csv(langfuseObservations)],
  [
    "langfuse",
    "observations with none above them",
    [trace, ...langfuseObservations.slice(1).map((each) => ({ ...each, parentObservationId: null }))],
  ],
  ["langsmith", "a run a line", jsonLines(langsmithRuns)],
  ["langsmith", "nested runs", { ...root, child_runs: children }],
  ["langsmith", "CSV", csv(langsmithRuns)],
  ["phoenix", "a span a line", jsonLines(phoenixSpans)],
  ["phoenix", "a page of the API", { data: phoenixSpans, next_cursor: null }],
  ["jaeger", "a download", { data: [jaegerTrace] }],
])("reads %s from %s", async (format, _form, content) => {
  const result = await readTrace(content);
  expect(result.format).toBe(format);
  expectTheRun(result);
});

it.each(["phoenix.csv", "langsmith.csv"])(
  "reads %s as pandas saved it, with Python's own spelling in its cells",
  async (name) => {
    expectTheRun(await readPaths([`test/fixtures/span-exports/${name}`]));
  },
);

it("keeps a node of a graph in its run, though Phoenix calls it an agent", async () => {
  const [first, second, ...rest] = phoenixSpans;
  const node = { ...second, name: "agent", span_kind: "AGENT", context: { ...second.context, span_id: "node" } };
  const inNode = [
    { ...node, attributes: { "metadata.langgraph_node": "agent" } },
    { ...second, parent_id: "node" },
  ];
  expectTheRun(await readTrace([first, ...inNode, ...rest]));
});

it("takes any text for an id", async () => {
  const renamed = JSON.stringify(langsmithRuns).replaceAll(root.id, "__proto__");
  expectTheRun(await readTrace(renamed));
  expect(Object.keys(Object.prototype)).toEqual([]);
});

it("names the agent after the trace, in whichever file that stands", async () => {
  const observations = langfuseObservations.map((each) => ({ ...each, traceName: null }));
  const { of } = await readTranscripts({ "observations.jsonl": observations, "traces.jsonl": [trace] });
  expect(of("run_start")).toMatchObject([{ agent: "shop" }]);
});

it.each([
  ["Langfuse's traces alone", [trace], "lack their observations"],
  [
    "LangSmith's roots alone",
    [{ ...root, outputs: { messages: [children[0].outputs.choices[0].message] } }],
    "export all steps",
  ],
  [
    "a model's calls in an unknown shape",
    [root, { ...children[0], outputs: { steps: [{ tool: "find_order", args: {} }] } }],
    "keys: tool, args",
  ],
  [
    "a tool's span of an unknown convention",
    [{ ...phoenixSpans[2], span_kind: "UNKNOWN", attributes: { "acme.tool_name": "find_order" } }],
    "keys: acme.tool_name",
  ],
  [
    "a download without inputs and outputs",
    langfuseObservations.filter(({ type }) => type !== "TOOL").map(({ input, output, ...rest }) => rest),
    "lacks inputs and outputs",
  ],
  ["a cell of Python's objects", [{ ...root, outputs: "{'messages': [AIMessage(content='Hi')]}" }], "JSON objects"],
  ["a time that a spreadsheet rewrote", [{ ...root, start_time: "01/04/2026 08:00" }], "01/04/2026"],
])("gives a problem for %s", async (_name, rows, cause) => {
  expect((await readTrace(jsonLines(rows))).problems).toMatchObject([
    { line: expect.any(Number), message: expect.stringContaining(cause) },
  ]);
});

it("says when the model had seen earlier turns", async () => {
  const messages = ["user", "assistant", "user"].map((role) => ({ role, content: "Hi" }));
  const { of } = await readTranscripts([root, { ...children[4], inputs: { messages } }]);
  expect([of("run_start")[0].hasHistory, of("model_response")[0].hasHistory]).toEqual([true, undefined]);
});

it("streams CSV of any size, and refuses a row past the limit of a line", async () => {
  const text = csv(langfuseObservations);
  expectTheRun(await readTrace(text, { limits: { ...DEFAULT_LIMITS, maxFileBytes: 100 } }));
  const { problems } = await readTrace(`${text}"${"x".repeat(3000)}"\n`, {
    limits: { ...DEFAULT_LIMITS, maxLineBytes: 2000 },
  });
  expect(problems).toMatchObject([{ message: expect.stringContaining("maxLineBytes") }]);
});

it("reads the OTLP that newer versions of Jaeger save and answer with", async () => {
  const { events } = await readTrace(jsonLines(VALID_TRACES.otlp));
  expect(events).not.toEqual([]);
  expect((await readTrace({ data: VALID_TRACES.otlp })).events).toEqual(events);
  expect((await readTrace(jsonLines(VALID_TRACES.otlp.map((result) => ({ result }))))).events).toEqual(events);
});
