import { describe, expect, it } from "vitest";
import { agent, asking, chat, eventsOf, fold, span, TRACE_ID, tool } from "../../../../test/otlp-spans.js";
import { closeIdleTrace, TRACE_BOUNDS } from "./fold.js";
import { newTraceState } from "./trace-state.js";

/** Each event as "run type", with the runs numbered as they appear. */
function outline(events) {
  const runs = [...new Set(events.map((event) => event.run))];
  return events
    .filter((event) => event.type !== "tool_result")
    .map((event) => `${runs.indexOf(event.run)} ${event.tool ?? event.status ?? event.type}`);
}
const oneByOne = (state, ...spans) => spans.flatMap((one) => fold(state, [one]));

describe("a whole trace", () => {
  it("makes a nested agent a child run under its own name", () => {
    const events = eventsOf(
      agent([1, 0, 0, 50]),
      tool([2, 1, 10, 40], "delegate"),
      agent([3, 2, 11, 39], "pruner"),
      tool([4, 3, 20, 30], "cut"),
    );
    expect(outline(events)).toEqual(["0 run_start", "1 run_start", "1 cut", "1 ok", "0 delegate", "0 ok"]);
    expect(events[0]).toMatchObject({ agent: "greenhouse", run: expect.stringMatching(/^4bf92f35-[\da-f]{8}$/) });
    expect(events[1]).toMatchObject({ agent: "pruner", parent: events[0].run, parentAgent: "greenhouse" });
  });

  it("names no agent after a service without a name", () => {
    expect(eventsOf(chat([1, 0, 0, 5], {}, { service: "unknown_service:node" }))[0]).not.toHaveProperty("agent");
  });

  it("is one run under a root that is no agent's", () => {
    const events = eventsOf(
      span([1, 0, 0, 50], {}, { status: "error" }),
      span([2, 1, 0, 9]),
      chat([3, 2, 1, 8]),
      tool([4, 1, 10, 20], "water"),
    );
    expect(outline(events)).toEqual(["0 run_start", "0 model_response", "0 water", "0 error"]);
  });

  it("stays open without its root, with the step that was cut short in the same run", () => {
    const events = eventsOf(
      span([2, 1, 0, 9]),
      tool([3, 2, 1, 8], "water"),
      chat([5, 4, 10, 20]),
      tool([6, 4, 21, 22], "weed"),
    );
    expect(outline(events)).toEqual(["0 run_start", "0 water", "0 model_response", "0 weed"]);
  });

  it("keeps a subagent that was cut short apart from its caller", () => {
    const events = eventsOf(
      chat([2, 1, 0, 5]),
      chat([5, 4, 10, 15]),
      tool([6, 4, 16, 17], "cut"),
      chat([7, 4, 20, 25]),
    );
    expect(outline(events).slice(2)).toEqual(["1 run_start", "1 model_response", "1 cut", "1 model_response"]);
  });

  it("puts a span whose parent was filtered out into the agent that was running", () => {
    const events = eventsOf(agent([1, 0, 0, 50]), tool([3, 2, 1, 8], "water"), tool([5, 4, 10, 20], "weed"));
    expect(outline(events)).toEqual(["0 run_start", "0 water", "0 weed", "0 ok"]);
  });

  it("ends a run after its work, though its span ends sooner", () => {
    expect(outline(eventsOf(agent([1, 0, 0, 9.2]), tool([2, 1, 5, 9.7], "water")))).toEqual([
      "0 run_start",
      "0 water",
      "0 ok",
    ]);
  });

  it("survives spans that are their own ancestors", () => {
    const events = eventsOf(tool([1, 2, 0, 5], "a"), tool([2, 1, 10, 15], "b"), tool([3, 3, 20, 25], "c"));
    expect(events.flatMap((event) => event.tool ?? [])).toEqual(["a", "b", "c"]);
  });
});

describe("a trace in instalments", () => {
  it("gives a running agent's calls at once, and ends the same run when the root comes", () => {
    const state = newTraceState(TRACE_ID);
    const early = oneByOne(state, tool([2, 1, 0, 5], "water"), tool([3, 1, 10, 15], "weed"));
    expect(outline(early)).toEqual(["0 run_start", "0 water", "0 weed"]);
    expect(fold(state, [agent([1, 0, 0, 20], "gardener")])).toMatchObject([
      { type: "run_end", run: early[0].run, agent: "greenhouse" },
    ]);
  });

  it("takes the agent's name from a root that is not due yet", () => {
    const state = newTraceState(TRACE_ID);
    const [call, root] = [tool([2, 1, 0, 5], "water"), agent([1, 0, 0, 20], "gardener")];
    const first = fold(state, [call], [root]);
    expect(first).toHaveLength(3);
    expect([...first, ...fold(state, [root])]).toEqual(eventsOf(call, root));
  });

  it("holds a root that is due before its children", () => {
    const state = newTraceState(TRACE_ID);
    const [call, root] = [tool([2, 1, 0, 5], "water"), agent([1, 0, 0, 20], "gardener")];
    expect(fold(state, [root], [call])).toEqual([]);
    expect(fold(state, [call])).toEqual(eventsOf(call, root));
  });

  it("gives nothing for a retry, and a late span to its ended run", () => {
    const state = newTraceState(TRACE_ID);
    const spans = [tool([2, 1, 0, 5], "water"), agent([1, 0, 0, 20])];
    const events = fold(state, spans);
    expect(fold(state, spans)).toEqual([]);
    expect(outline([...events, ...fold(state, [tool([3, 1, 6, 9], "weed")])]).slice(2)).toEqual(["0 ok", "0 weed"]);
  });

  it("stops waiting for a subagent that does not end", () => {
    const state = newTraceState(TRACE_ID);
    expect(oneByOne(state, chat([2, 1, 0, 5]), chat([5, 4, 10, 15]), chat([6, 4, 20, 25]))).toHaveLength(2);
    const events = fold(state, [chat([7, 4, 30, TRACE_BOUNDS.waitMs + 30])]);
    expect(outline(events)).toEqual(["0 run_start", "0 model_response", "0 model_response", "0 model_response"]);
  });

  it("takes a subagent that does not end for the child of a run that has waited for a tool all the while", () => {
    const pruner = (position) => chat(position, { "gen_ai.agent.name": "pruner" });
    const startsWith = (...more) => {
      const spans = [chat([2, 1, 0, 5], asking(["a", "delegate"])), pruner([5, 4, 10, 15]), ...more];
      const events = oneByOne(newTraceState(TRACE_ID), ...spans, pruner([7, 4, 30, TRACE_BOUNDS.waitMs + 30]));
      return events.filter(({ type }) => type === "run_start");
    };
    const [caller, child] = startsWith();
    expect(child).toMatchObject({ agent: "pruner", parent: caller.run });
    expect(startsWith(tool([3, 1, 6, 20], "delegate"))[1]).not.toHaveProperty("parent");
  });

  it("is cancelled when it goes idle, after what was waiting", () => {
    const state = newTraceState(TRACE_ID);
    const events = oneByOne(state, tool([2, 1, 0, 5], "water"), tool([4, 3, 10, 15], "weed"));
    expect(outline([...events, ...closeIdleTrace(state)])).toEqual(["0 run_start", "0 water", "0 weed", "0 cancelled"]);
    expect([closeIdleTrace(state), fold(state, [agent([1, 0, 0, 20])])]).toEqual([[], []]);
  });

  it("keeps its state bounded and loses no call", () => {
    const state = newTraceState(TRACE_ID);
    const events = [];
    for (let base = 10; base < 9000; base += 1000) {
      const spans = Array.from({ length: 330 }, (_, index) => base + index * 3).flatMap((id) => [
        tool([id, id + 1, id, id + 1], "water"),
        agent([id + 2, 0, id + 2, id + 3]),
      ]);
      events.push(...fold(state, spans));
      expect(state.waiting.length).toBeLessThanOrEqual(TRACE_BOUNDS.waitingSpans);
      expect(state.runs.length).toBeLessThanOrEqual(TRACE_BOUNDS.runs);
      expect(Object.keys(state.tree).length).toBeLessThanOrEqual(TRACE_BOUNDS.knownSpans);
    }
    expect([...events, ...closeIdleTrace(state)].filter((event) => event.type === "tool_call")).toHaveLength(9 * 330);
  });
});
