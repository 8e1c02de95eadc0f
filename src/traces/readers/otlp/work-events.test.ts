import { describe, expect, it } from "vitest";
import { agent, asking, bodies, chat, eventsOf, returning, span, text, tool } from "../../../../test/otlp-spans.js";

const tokens = (count) => ({ "gen_ai.usage.input_tokens": count });
const ofType = (events, type) => events.filter((event) => event.type === type);
const batchCount = (...spans) => new Set(ofType(eventsOf(...spans), "tool_call").map((call) => call.batch)).size;
const exception = (type, message) => [
  { name: "exception", attributes: { "exception.type": type, "exception.message": message } },
];

describe("a failed span", () => {
  it.each([
    [{}, { status: "error", statusMessage: "tap shut" }, { output: "tap shut", ok: false }],
    [{}, { status: "error", events: exception("Dry", "no water") }, { output: "no water", ok: false }],
    [{ "error.type": "timeout" }, {}, { output: "timeout", ok: false }],
    [{}, { status: "error" }, { ok: false }],
    [{}, { events: exception("Dry", "caught and retried") }, {}],
    [{}, { status: "error", events: exception("asyncio.CancelledError", "") }, {}],
  ])("of a tool, with %j and %j, gives %j", (attributes, more, result) => {
    const events = eventsOf(tool([2, 1, 0, 5], "water", { "gen_ai.tool.call.id": "c", ...attributes }, more));
    expect(bodies(events, "tool_result")).toStrictEqual([{ type: "tool_result", call: "c", ...result }]);
  });

  it("of a model is an error, and of an agent ends its run as one", () => {
    const failed = { status: "error", statusMessage: "429" };
    expect(
      bodies(eventsOf(chat([2, 1, 0, 5], {}, failed), agent([1, 0, 0, 9], "gardener", {}, failed))).slice(1),
    ).toEqual([
      { type: "error", message: "429" },
      { type: "run_end", status: "error", error: "429" },
    ]);
  });

  it("that was interrupted ends its run as cancelled", () => {
    const events = eventsOf(
      agent([1, 0, 0, 9], "gardener", {}, { status: "error", events: exception("AbortError", "") }),
    );
    expect(events.at(-1).status).toBe("cancelled");
  });
});

describe("a batch", () => {
  it("holds tool spans that overlap, but not those that only seem to by a rounded start", () => {
    expect(batchCount(tool([2, 1, 0, 50], "a"), tool([3, 1, 10, 30], "a"))).toBe(1);
    expect(batchCount(tool([2, 1, 0, 10.6], "a"), tool([3, 1, 10, 30], "a"))).toBe(2);
    expect(batchCount(tool([2, 1, 0, 0.2], "a"), tool([3, 1, 0, 0.3], "a"), tool([4, 1, 0, 0.4], "a"))).toBe(3);
  });

  it("holds the calls of one response, even if they ran in turn", () => {
    const response = chat([2, 1, 0, 5], asking(["c1", "a", 1], ["c2", "a", 2]));
    expect(batchCount(response, tool([3, 1, 10, 20], "a"), tool([4, 1, 30, 40], "a"))).toBe(1);
  });

  it("follows a streamed response that ends after its tool", () => {
    const events = eventsOf(
      chat([2, 1, 0, 30], asking(["c1", "a"])),
      tool([3, 1, 10, 20], "a"),
      chat([4, 1, 40, 50], returning("c1", "ok")),
    );
    expect(events.map((event) => event.type).slice(1)).toEqual([
      "model_response",
      "tool_call",
      "tool_result",
      "model_response",
    ]);
  });
});

describe("a call without a tool span", () => {
  it("is read from the messages once, though the history repeats it", () => {
    const events = eventsOf(
      chat([2, 1, 0, 5], asking(["c1", "water", { bed: 3 }])),
      chat([3, 1, 10, 15], returning("c1", "wet")),
      chat([4, 1, 20, 25], returning("c1", "wet")),
    );
    expect(bodies(events, "tool_call", "tool_result")).toEqual([
      { type: "tool_call", tool: "water", args: { bed: 3 }, call: "c1" },
      { type: "tool_result", call: "c1", output: "wet" },
    ]);
  });

  it("is no call if the run ends on the request", () => {
    expect(ofType(eventsOf(agent([1, 0, 0, 9]), chat([2, 1, 0, 5], asking(["c1", "water"]))), "tool_call")).toEqual([]);
  });
});

describe("what is recorded twice counts once:", () => {
  it("a model call inside another, with the content of both", () => {
    const outer = chat([2, 1, 0, 12], { ...tokens(9), "gen_ai.output.messages": [text("assistant", "Hi")] });
    const events = eventsOf(outer, span([3, 2, 1, 11]), chat([4, 3, 2, 10], tokens(9)));
    expect(bodies(events, "model_response")).toEqual([{ type: "model_response", text: "Hi", inputTokens: 9 }]);
  });

  it("a model call that two instrumentations saw, but not two like calls in parallel", () => {
    const count = (scope) =>
      ofType(eventsOf(chat([2, 1, 0, 9], tokens(9)), chat([3, 1, 1, 8], tokens(9), { scope })), "model_response")
        .length;
    expect([count("other"), count("gardening")]).toEqual([1, 2]);
  });

  it("a tool call inside one of the same name, with the failure of either", () => {
    const events = eventsOf(tool([2, 1, 0, 9], "water", {}, { status: "error" }), tool([3, 2, 1, 8], "water"));
    expect(ofType(events, "tool_result")).toMatchObject([{ ok: false }]);
  });

  it("but not calls that reuse an id one after another", () => {
    const calls = [2, 3, 4].map((id) =>
      tool([id, 1, id * 10, id * 10 + 5], "water", { "gen_ai.tool.call.id": "call_0" }),
    );
    expect(ofType(eventsOf(...calls), "tool_call")).toHaveLength(3);
  });

  it("an agent's sum of tokens, which stands in only where no model span has any", () => {
    const sum = (...spans) => ofType(eventsOf(...spans), "model_response").map((response) => response.inputTokens);
    expect(
      sum(agent([1, 0, 0, 9], "a", tokens(9)), agent([2, 1, 1, 8], "b", tokens(9)), chat([3, 2, 2, 7], tokens(9))),
    ).toEqual([9]);
    expect(sum(agent([1, 0, 0, 9], "a", tokens(9)), agent([2, 1, 1, 8], "b", tokens(9)))).toEqual([9]);
    expect(sum(agent([1, 9, 0, 9], "a", tokens(4)), agent([2, 9, 10, 18], "b", tokens(5)))).toEqual([4, 5]);
  });
});

describe("the system prompt", () => {
  const told = (position, prompt) =>
    chat(position, {
      "gen_ai.input.messages": [text("system", prompt)],
      "gen_ai.output.messages": [text("assistant", prompt)],
    });

  it("is given when it changes", () => {
    const events = eventsOf(
      told([2, 1, 0, 1], "A"),
      told([3, 1, 2, 3], "A"),
      chat([4, 1, 4, 5]),
      told([5, 1, 6, 7], "B"),
    );
    expect(ofType(events, "prompt").map((prompt) => prompt.text)).toEqual(["A", "B"]);
  });

  it("and the reply do not come from a model that a tool calls", () => {
    const events = eventsOf(
      agent([1, 0, 0, 30]),
      told([2, 1, 0, 5], "A"),
      tool([3, 1, 10, 20], "summarise"),
      told([4, 3, 11, 19], "B"),
    );
    expect(bodies(events, "prompt", "run_end")).toMatchObject([{ text: "A" }, { reply: "A" }]);
  });
});
