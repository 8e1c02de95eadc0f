import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  agent,
  asking,
  chat,
  eventsOf,
  fold,
  request,
  returning,
  span,
  TRACE_ID,
  tool,
} from "../../../../test/otlp-spans.js";
import { jsonLines, readTrace } from "../../../../test/read-trace.js";
import { flushTrace } from "./fold.js";
import { compareText } from "./fold-order.js";
import { otlp } from "./format.js";
import { newTraceState } from "./trace-state.js";

const plan = (depth) =>
  fc.record({
    steps: fc.array(
      fc.record({
        hasStepSpan: fc.boolean(),
        isDoubled: fc.boolean(),
        toolsInsideModel: fc.boolean(),
        inParallel: fc.boolean(),
        calls: fc.array(
          fc.record({
            name: fc.constantFrom("water", "weed"),
            hasSpan: fc.boolean(),
            subagent: depth === 0 ? fc.constant(null) : fc.option(plan(depth - 1), { freq: 2 }),
          }),
          { maxLength: 2 },
        ),
      }),
      { maxLength: 3 },
    ),
  });

/** The spans of agents that act on plans, in the order of their ends, and what they did. */
function act({ plans, hasRoot, together }, tick = 10) {
  const spans = [];
  const done = { calls: 0, tokens: 0, runs: 0 };
  let ids = 1;
  const within = (parent, start, make, inside = (_id, time) => time) => {
    const id = ++ids;
    const end = inside(id, start + tick) + tick + id / 1000;
    spans.push(make([id, parent, start, end]));
    return end;
  };
  const runAgent = ({ steps }, parent, start) =>
    within(
      parent,
      start,
      (at) => agent(at, undefined, { "gen_ai.usage.input_tokens": 999 }),
      (id, begun) => {
        done.runs++;
        const conversation = { results: [] };
        let time = begun;
        for (const step of [...steps, { calls: [] }]) {
          const run = (owner, from) => runStep(step, owner, from, conversation);
          time = step.hasStepSpan ? within(id, time, span, run) : run(id, time);
        }
        return time;
      },
    );
  const runStep = (step, parent, start, conversation) => {
    const calls = step.calls.map((call) => ({ ...call, id: `c${++done.calls}` }));
    const sent = conversation.results.flatMap((id) => returning(id, "ok")["gen_ai.input.messages"]);
    conversation.results = calls.map((call) => call.id);
    const model = (at) =>
      chat(at, {
        ...asking(...calls.map((call) => [call.id, call.name])),
        "gen_ai.input.messages": sent,
        "gen_ai.usage.input_tokens": 7,
      });
    done.tokens += 7;
    const runTools = (owner, from) => {
      let end = from;
      for (const { id, name, subagent } of calls.filter((call) => call.hasSpan)) {
        const inside = subagent ? (toolId, time) => runAgent(subagent, toolId, time) : undefined;
        const make = (at) => tool(at, name, { "gen_ai.tool.call.id": id });
        end = Math.max(end, within(owner, step.inParallel ? from : end, make, inside));
      }
      return end;
    };
    // The first response stands alone: a first call inside its model's span is a stated limit of instalments.
    const toolsInside = step.toolsInsideModel && conversation.hasBegun;
    conversation.hasBegun = true;
    const end = within(parent, start, model, (id, from) => {
      const answered = step.isDoubled ? within(id, from, model) : from;
      return toolsInside ? runTools(id, answered) : answered;
    });
    return toolsInside ? end : runTools(parent, end);
  };
  const end = plans.reduce((time, one) => Math.max(time, runAgent(one, 1, together ? 0 : time)), 0);
  if (hasRoot) spans.push(span([1, 0, 0, end + tick]));
  return { spans: spans.sort((a, b) => a.end - b.end), done };
}

const scenario = fc.record({
  plans: fc.array(plan(2), { minLength: 1, maxLength: 2 }),
  hasRoot: fc.boolean(),
  together: fc.boolean(),
});
const withCutStart = (one) => ({ ...one, start: Math.floor(one.start), end: one.end - (one.start % 1) });
const ofType = (events, type) => events.filter((event) => event.type === type);

/** Run by run, in the order of their times, and of their arrival where those are equal. */
const asJudged = (events) => events.toSorted((a, b) => compareText(a.run, b.run) || compareText(a.time, b.time));

describe("folding", () => {
  it("gives each run's events in the order of their times, also where starts are cut to the millisecond", () => {
    const property = fc.property(scenario, fc.constantFrom(10, 0.7, 0.1), (given, tick) => {
      const events = eventsOf(...act(given, tick).spans.map(withCutStart));
      expect(asJudged(events)).toEqual(events.toSorted((a, b) => compareText(a.run, b.run)));
      const seen = new Set();
      for (const { type, run, call } of events) {
        expect(seen.has(`run_start ${run}`)).toBe(type !== "run_start");
        expect(seen).not.toContain(`run_end ${run}`);
        if (type === "tool_result") expect(seen).toContain(`tool_call ${call}`);
        seen.add(`${type} ${call ?? run}`);
      }
    });
    fc.assert(property, { seed: 7, numRuns: 100 });
  });

  it("counts each run, call and token once, and starts each run and batch before its events", () => {
    const property = fc.property(scenario, (given) => {
      const { spans, done } = act(given);
      const events = eventsOf(...spans);
      const tokens = ofType(events, "model_response").reduce((sum, event) => sum + event.inputTokens, 0);
      expect({ calls: ofType(events, "tool_call").length, tokens, runs: ofType(events, "run_end").length }).toEqual(
        done,
      );
      const open = new Set();
      const responded = new Set();
      for (const event of events) {
        if (event.type === "run_start") open.add(event.run);
        if (event.type === "model_response") responded.add(event.span);
        expect(open.has(event.run) && open.has(event.parent ?? event.run)).toBe(true);
        if (event.type === "tool_call") expect(responded).toContain(event.batch);
        if (event.type === "run_end") open.delete(event.run);
      }
    });
    fc.assert(property, { seed: 3, numRuns: 150 });
  });

  it("gives the same events for a file in any order, with any spans repeated or lost", async () => {
    const files = scenario
      .chain((given) => fc.subarray(act(given).spans, { minLength: 1 }))
      .chain((spans) => fc.subarray(spans).map((again) => [spans, [...spans, ...again]]))
      .chain(([spans, all]) => fc.tuple(fc.constant(spans), fc.shuffledSubarray(all, { minLength: all.length })));
    const read = async (spans) =>
      (await readTrace(jsonLines(spans.map((one) => request(one))), { formats: [otlp] })).events;
    const property = fc.asyncProperty(files, async ([spans, shuffled]) => {
      expect(await read(shuffled)).toEqual(await read(spans));
    });
    await fc.assert(property, { seed: 4, numRuns: 60 });
  });

  it("gives the same events in the same runs in instalments, with retries, and with the state stored between them", () => {
    // A run that opens before its agent span has come starts with its first span instead.
    const comparable = (events) =>
      asJudged(events.map((event) => (event.type === "run_start" ? { ...event, time: "", span: 0 } : event)));
    const property = fc.property(
      scenario,
      fc.infiniteStream(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.nat(2), fc.nat(2))),
      (given, sizes) => {
        const { spans } = act(given);
        let state = newTraceState(TRACE_ID);
        const events = [];
        for (let next = 0, arrived = 0; next < spans.length; ) {
          const [size, retried, notDue] = sizes.next().value;
          const due = spans.slice(Math.max(0, next - retried), next + size);
          next += size;
          arrived = Math.max(arrived, next + notDue);
          events.push(...fold(state, due, spans.slice(next, arrived)));
          const stored = JSON.parse(JSON.stringify(state));
          expect(stored).toStrictEqual(state);
          state = stored;
        }
        expect(comparable([...events, ...flushTrace(state)])).toEqual(comparable(eventsOf(...spans)));
      },
    );
    fc.assert(property, { seed: 5, numRuns: 100 });
  });

  it("counts each call once where starts are cut to the millisecond and all is over within a few", () => {
    const property = fc.property(scenario, (given) => {
      const { spans, done } = act(given, 0.1);
      const cut = spans.map(withCutStart);
      const calls = ofType(eventsOf(...cut), "tool_call").map((event) => event.call);
      const withSpans = spans.flatMap((one) => one.attributes["gen_ai.tool.call.id"] ?? []);
      expect(calls.length).toBeLessThanOrEqual(done.calls);
      expect(calls.filter((call) => withSpans.includes(call)).sort()).toEqual(withSpans.sort());
    });
    fc.assert(property, { seed: 6, numRuns: 150 });
  });
});
