import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { jsonLines, readTrace } from "../../../test/read-trace.js";
import { readTranscripts } from "../../../test/read-transcripts.js";
import { VALID_TRACES } from "../../../test/valid-traces.js";
import { FORMATS } from "./formats.js";
import { findToolUse } from "./unread-tools.js";

const MARK = "zz9";
const TYPES = [
  "tool_use",
  "tool-call",
  "toolCall",
  "function_call",
  "tool.call.start",
  "ToolInvocation",
  "tool_output",
  "functionResponse",
];
/** A call or a result in some dialect, with `MARK` in each of its values. */
const foreignCalls = fc
  .tuple(
    fc.constantFrom(...TYPES),
    fc.constantFrom("name", "tool", "tool_name", "fn"),
    fc.constantFrom("args", "input", "result", "with"),
  )
  .map(([type, name, payload]) => ({ type, [name]: MARK, [payload]: { q: MARK } }));

/** The lists of records, messages, steps or blocks in a trace. Those inside a call or a result are its payload. */
function listsIn(value, key = "messages") {
  if (
    typeof value !== "object" ||
    value === null ||
    /tool_(?:use|result)|toolResult|^tool$/.test(`${value.role ?? value.type}`)
  )
    return [];
  // The input of a span repeats what earlier spans have said.
  if (key === "inputs") return [];
  const isList =
    Array.isArray(value) &&
    /^(?:messages|input|output|steps|trajectory|events|content|parts|observations|data|spans)$/.test(key);
  return [...(isList ? [value] : []), ...Object.entries(value).flatMap(([inner, field]) => listsIn(field, inner))];
}

describe.each(FORMATS.map(({ id }) => id))("the %s reader", (id) => {
  it("gives an event for a call or a result wherever it stands, or a problem with its line", async () => {
    const property = fc.asyncProperty(foreignCalls, fc.nat(), fc.nat(), async (call, pick, position) => {
      const records = structuredClone(VALID_TRACES[id]);
      const lists = listsIn(records);
      const list = lists[pick % lists.length];
      list.splice(1 + (position % (list.length || 1)), 0, call);
      const { events, problems } = await readTrace(jsonLines(records), { from: id });
      const line = records.findIndex((record) => JSON.stringify(record).includes(MARK)) + 1;
      const isRead = events.some(
        (event) => /^tool_(?:call|result)$/.test(event.type) && JSON.stringify(event).includes(MARK),
      );
      expect(isRead || problems.some((problem) => problem.line === line)).toBe(true);
    });
    await fc.assert(property, { seed: 6, numRuns: 60 });
  });
});

const user = { role: "user", content: "List the files." };
const reply = { role: "assistant", content: "There is one." };

it("names the line and the keys, and leaves a gap in the run", async () => {
  const wrapped = { role: "assistant", content: "Looking.", raw: { type: "tool_use", name: "ls", input: {} } };
  const { problems, events } = await readTrace(jsonLines([user, wrapped, reply]));
  expect(problems).toMatchObject([{ line: 2, message: expect.stringContaining("keys: type, name, input") }]);
  expect(events.map(({ type }) => type)).toEqual(["run_start", "model_response", "gap", "model_response", "run_end"]);
});

it("reports a file whose only calls stand beside the messages that were read", async () => {
  const { problems } = await readTrace({ messages: [user, reply], log: [{ tool: "ls", args: {} }] });
  expect(problems).toMatchObject([{ line: 1, message: expect.stringContaining("keys: tool, args") }]);
});

it.each([
  ["tools that were offered", { tools: [{ type: "function", function: { name: "ls", parameters: {} } }] }],
  ["empty lists of calls", { tool_calls: [], toolCalls: "[]", function_call: null }],
  ["counts of calls", { tool_calls: 3, toolUses: { ls: 2 }, finish_reason: "tool_calls" }],
  ["a call that a message quotes", { role: "user", content: '{"tool": "ls", "args": {}}' }],
  ["a choice of tool", { tool_choice: { type: "tool", name: "ls" } }],
])("takes %s for no call", (_name, value) => expect(findToolUse(value)).toBeUndefined());

const call = { id: "c", function: { name: "ls", arguments: "{}" } };
it.each([
  ["calls as JSON text", { tool_calls: JSON.stringify([call]) }, { tool_call_id: "c", content: "a" }, "unjudged"],
  [
    "content that is one block",
    { content: { type: "tool_use", tool_name: "ls", tool_id: "c", input: {} } },
    { content: { type: "tool_result", tool_id: "c", output: "a" } },
    "unjudged",
  ],
  [
    "a function that is a name",
    { tool_calls: [{ id: "c", function: "ls", args: {} }] },
    { content: [{ type: "text", content: "" }], error: "a" },
    "failed",
  ],
  [
    "the AI SDK's parts",
    { content: [{ type: "tool-call", toolCallId: "c", toolName: "ls", input: {} }] },
    { content: [{ type: "tool-result", toolCallId: "c", output: { type: "error-text", value: "a" } }] },
    "failed",
  ],
  [
    "arguments beside the function, and a status",
    { tool_calls: [{ id: "c", function: { name: "ls" }, params: {} }] },
    { response: "a", status: "error" },
    "failed",
  ],
  ["Llama's role for results", { tool_calls: [call] }, { role: "ipython", content: "a" }, "unjudged"],
])("reads a chat with %s", async (_name, asked, answered, outcome) => {
  const { outcomes, of } = await readTranscripts([
    user,
    { role: "assistant", ...asked },
    { role: "tool", ...answered },
    reply,
  ]);
  expect(outcomes).toEqual([`ls ${outcome}`]);
  expect([of("tool_call")[0].args, of("tool_result")[0].output]).toEqual([expect.anything(), "a"]);
});

it("takes blank rows for gaps, and not for prompts and empty replies", async () => {
  const blanks = [
    { role: "assistant", content: "" },
    { role: "user", content: "" },
  ];
  const { of, warnings } = await readTranscripts([user, ...blanks, ...blanks, reply]);
  expect([of("run_end"), of("gap").length, warnings.length]).toMatchObject([[{ reply: reply.content }], 2, 2]);
});

it.each([
  ["calls as Python prints them", { tool_calls: "[{'id': 'c', 'function': {'name': 'ls'}}]" }, reply],
  ["calls as a list of texts", { tool_calls: [JSON.stringify(call)] }, reply],
  ["a result without a call", { content: "<tool_call>ls</tool_call>" }, { role: "tool", content: "a" }],
  ["a result in markup", { content: "<tool_call>ls</tool_call>" }, { ...user, content: "<tool_response>a" }],
  ["blocks as JSON text", { content: "[]" }, { ...user, content: '[{"type":"tool_result","tool_use_id":"c"}]' }],
])("gives a problem and one incomplete run for %s", async (_name, asked, answered) => {
  const { problems, events } = await readTrace(jsonLines([user, { role: "assistant", ...asked }, answered, reply]));
  expect(problems).toHaveLength(1);
  expect(events.map(({ type }) => type).filter((type) => /^run_|gap/.test(type))).toEqual([
    "run_start",
    "gap",
    "run_end",
  ]);
});

it("reads a result that stands within its call", async () => {
  const toolCalls = [{ id: "c", name: "ls", args: {}, result: "a" }];
  const { of } = await readTranscripts([user, { role: "assistant", content: "", toolCalls }, reply]);
  expect(of("tool_result")).toMatchObject([{ call: "c", output: "a" }]);
});

it.each([[" \n"], [[{ type: "text", text: "" }]]])("takes the content %j for a blank row", async (content) => {
  const { of } = await readTranscripts([user, { role: "assistant", content }, { role: "user", content }, reply]);
  expect([of("run_start").length, of("gap").length]).toEqual([1, 1]);
});

it.each([
  ["claude-code", /"tool_use"/],
  ["claude-code-stream", /"tool_use"/],
  ["codex", /"(?:function|custom_tool)_call"/],
  ["copilot-cli", /"toolRequests":\[\{|tool.execution_start/],
  ["gemini-cli-stream", /"tool_use"/],
  ["pi", /"toolCall"/],
])("reports a result whose call is missing in %s", async (id, calls) => {
  const lines = jsonLines(VALID_TRACES[id]).split("\n");
  const { problems, events } = await readTrace(lines.filter((line) => !calls.test(line)).join("\n"));
  expect(problems[0]).toMatchObject({
    line: expect.any(Number),
    message: expect.stringContaining("call that this result"),
  });
  expect(events.map(({ type }) => type)).toContain("gap");
});

it("reads a result that Claude Code wrote before its call, and warns of one before any run", async () => {
  const records = VALID_TRACES["claude-code"];
  const index = records.findIndex((record) => JSON.stringify(record).includes('"tool_result"'));
  const swapped = records.toSpliced(index - 1, 2, records[index], records[index - 1]);
  const { outcomes } = await readTranscripts(swapped);
  expect(outcomes).toEqual((await readTranscripts(records)).outcomes);
  expect(outcomes.join()).not.toContain("open");
  expect((await readTranscripts(records.slice(index))).warnings).toMatchObject([{ line: 1 }]);
});

it("takes OpenCode's part for a call, though its arguments lie deeper", () => {
  const part = { type: "tool", tool: "bash", callID: "c", state: { input: {} } };
  expect(findToolUse({ parts: [part] })).toBe(part);
});
