import { expect, test } from "vitest";
import { agent, asking, chat, eventsOf, returning, text, tool } from "../../../../test/otlp-spans.js";

const at = (n: number) => [10 + n, 1, 100 * n, 100 * n + 50];
const ending = (reason: string) => ({ "gen_ai.response.finish_reasons": [reason] });
const REPLY = { "gen_ai.output.messages": [text("assistant", "I sent it.")] };
const ASKS = ending("tool_calls");

test.each([
  ["tools were asked for, and have no spans", [chat(at(1), ASKS), chat(at(2), ASKS), chat(at(3), REPLY)], 1],
  ["one tool's span was lost", [chat(at(1), ASKS), tool(at(2), "read"), chat(at(3), ASKS), chat(at(5), REPLY)], 1],
  ["a result answers a response that was lost", [chat(at(1), REPLY), chat(at(3), returning("c", "sent"))], 1],
  ["the reply follows a request for tools", [chat(at(1), ASKS)], 1],
  ["the model's spans say nothing", [chat(at(1)), chat(at(2))], 1],
  ["messages were cut", [chat(at(1), { ...REPLY, "gen_ai.input.messages": '[{"role":"user","par' })], 1],
  [
    "the provider ran a tool",
    [chat(at(1), { "gen_ai.output.messages": [{ parts: [{ type: "server_tool_call", name: "web_search" }] }] })],
    1,
  ],
  ["every call has a span", [chat(at(1), ASKS), tool(at(2), "send"), chat(at(3), ending("stop"))], 0],
  [
    "messages show the call",
    [chat(at(1), asking(["c", "send"])), chat(at(2), { ...returning("c", "ok"), ...REPLY })],
    0,
  ],
  ["no tool was asked for", [chat(at(1), ending("stop"))], 0],
  [
    "a request was tried again",
    [chat(at(1), ASKS), tool(at(2), "send"), chat(at(3), {}, { status: "error" }), chat(at(4), returning("c", "ok"))],
    0,
  ],
])("gaps where %s", (_, spans, gaps) => {
  const events = eventsOf(...spans, agent([1, 0, 0, 900], "post", REPLY));
  expect(events.filter(({ type }) => type === "gap")).toHaveLength(gaps);
});
