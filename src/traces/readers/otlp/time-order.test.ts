import { describe, expect, it } from "vitest";
import {
  agent,
  asking,
  chat,
  EPOCH,
  eventsOf,
  fold,
  returning,
  span,
  spanId,
  TRACE_ID,
  text,
  tool,
} from "../../../../test/otlp-spans.js";
import { newTraceState } from "./trace-state.js";

/** Each event as "time type", with a call or result named by its id. */
const timeline = (events) =>
  events.map(({ time, type, call }) => `${Date.parse(time) - EPOCH} ${type}${call ? ` ${call}` : ""}`);
const call = (position, id) => tool(position, "water", { "gen_ai.tool.call.id": id });
const root = agent([1, 0, 0, 100]);
const within = (...spans) => timeline(eventsOf(root, ...spans)).slice(1, -1);

describe("the times of a run's events", () => {
  it("are the true ones for calls that overlap, in their order", () => {
    expect(within(call([2, 1, 10, 50], "slow"), call([3, 1, 20, 30], "quick"))).toEqual([
      "10 tool_call slow",
      "20 tool_call quick",
      "30 tool_result quick",
      "50 tool_result slow",
    ]);
  });

  it("keep calls apart that only seem to overlap, by less than a millisecond", () => {
    expect(within(call([2, 1, 10, 20.2], "a"), call([3, 1, 19.5, 30], "b")).slice(1, 3)).toEqual([
      "20 tool_result a",
      "20 tool_call b",
    ]);
  });

  it("put a call after the streamed response that asked for it", () => {
    const events = within(chat([2, 1, 5, 30], asking(["a", "water"])), call([3, 1, 20, 40], "a"));
    expect(events).toEqual(["30 model_response", "30 tool_call a", "40 tool_result a"]);
  });

  it("put a call after a guardrail inside its span", () => {
    const guardrail = span([3, 2, 11, 15], { "gen_ai.guardrail.name": "water" });
    expect(within(call([2, 1, 10, 40], "a"), guardrail)).toEqual([
      "15 guardrail",
      "15 tool_call a",
      "40 tool_result a",
    ]);
  });

  it("start a run before work that another clock puts earlier", () => {
    const events = timeline(eventsOf(agent([1, 0, 20, 100]), call([2, 1, 10, 30], "a")));
    expect(events.slice(0, 2)).toEqual(["10 run_start", "10 tool_call a"]);
  });
});

describe("a span that comes after its hold", () => {
  const late = (early, ...spans) => {
    const state = newTraceState(TRACE_ID);
    fold(state, early);
    return fold(state, spans);
  };

  it("keeps its true times, and joins no later batch", () => {
    const events = late([call([2, 1, 1, 5], "a"), call([4, 1, 50, 60], "c")], call([3, 1, 20, 30], "b"));
    expect(timeline(events)).toEqual(["20 tool_call b", "30 tool_result b"]);
    expect(events[0].batch).toBe(spanId(3));
  });

  it("ends a subagent's run at its own end", () => {
    const events = late([root, call([2, 1, 50, 60], "a")], agent([3, 1, 10, 20], "pruner"));
    expect(timeline(events)).toEqual(["10 run_start", "20 run_end"]);
  });

  it("repeats no call that the messages have shown, even once the run has ended", () => {
    const early = [root, chat([2, 1, 1, 5], asking(["a", "water"])), chat([4, 1, 20, 30], returning("a", "wet"))];
    expect(late(early, call([3, 1, 6, 15], "a"))).toEqual([]);
  });

  it("asks for no call whose span has been folded", () => {
    const spans = [chat([2, 1, 1, 5], asking(["a", "water"])), chat([4, 1, 20, 30], returning("a", "wet"))];
    expect(timeline(late([call([3, 1, 10, 15], "a")], ...spans))).toEqual(["5 model_response", "30 model_response"]);
  });

  it("adds no tokens to its agent's total", () => {
    const usage = { "gen_ai.usage.input_tokens": 7 };
    const [response] = late([agent([1, 0, 0, 100], undefined, usage)], chat([2, 1, 1, 5], usage));
    expect([response.type, response.inputTokens]).toEqual(["model_response", undefined]);
  });

  it("is not taken for the run's reply", () => {
    const saying = (position, words) => chat(position, { "gen_ai.output.messages": [text("assistant", words)] });
    const events = late([saying([3, 1, 20, 30], "Watered.")], saying([2, 1, 1, 5], "Let me see."), root);
    expect(events.at(-1)).toMatchObject({ type: "run_end", reply: "Watered." });
  });
});
