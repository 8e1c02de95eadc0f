import { expect, it } from "vitest";
import { cellValue } from "./python-literal.js";
import { recordedExchange } from "./recorded-messages.js";

const args = { q: 1 };
const chat = { role: "assistant", tool_calls: [{ id: "c", function: { name: "f", arguments: '{"q":1}' } }] };
const serialised = (name, kwargs) => ({ lc: 1, type: "constructor", id: ["langchain_core", name], kwargs });
const item = { type: "function_call", call_id: "c", name: "f", arguments: '{"q":1}' };

it.each([
  ["a chat completion", { choices: [{ message: chat }] }],
  ["a Responses object", { output: [{ type: "reasoning" }, item] }],
  ["Anthropic's blocks", [{ type: "tool_use", id: "c", name: "f", input: args }]],
  [
    "Gemini's candidates",
    { candidates: [{ content: { role: "model", parts: [{ functionCall: { id: "c", name: "f", args } }] } }] },
  ],
  [
    "LangChain's generations",
    { generations: [[{ message: serialised("AIMessage", { tool_calls: [{ id: "c", name: "f", args }] }) }]] },
  ],
  ["LangChain's older fields", { role: "assistant", additional_kwargs: { tool_calls: chat.tool_calls } }],
  ["the AI SDK's result", { text: "", toolCalls: [{ toolCallId: "c", toolName: "f", input: args }] }],
])("finds the call in %s", (_name, output) => {
  expect(recordedExchange("Go", output)).toMatchObject({ input: "Go", calls: [{ id: "c", tool: "f", args }] });
});

it.each([
  ["a tool's name for a role", [chat, { role: "f", content: "found" }]],
  [
    "tools that are listed as messages",
    [
      chat,
      { role: "tool", tool_call_id: "c", content: "found" },
      { role: "tool", content: { function: { parameters: {} } } },
    ],
  ],
  ["Responses items", { input: [item, { type: "function_call_output", call_id: "c", output: "found" }] }],
  [
    "LangChain's classes",
    {
      messages: [
        [
          serialised("AIMessage", { tool_calls: chat.tool_calls }),
          serialised("ToolMessage", { tool_call_id: "c", content: "found" }),
        ],
      ],
    },
  ],
])("finds the one result among %s", (_name, input) => {
  expect(recordedExchange(input, undefined).results).toMatchObject([{ output: "found", asked: { tool: "f" } }]);
});

it.each([
  [
    String.raw`{'a': "it's None", 'b': 'x\n\'\xe9', 'c': [True, None]}`,
    { a: "it's None", b: "x\n'é", c: [true, null] },
  ],
  ["[{'a': array([1], dtype=object)}\n {'id': UUID('7')}]", [{ a: [1] }, { id: "7" }]],
  ["{'a': <object>}", "{'a': <object>}"],
])("reads the cell %s", (cell, value) => expect(cellValue(cell)).toEqual(value));
