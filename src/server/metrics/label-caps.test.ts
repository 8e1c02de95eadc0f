import fc from "fast-check";
import { expect, test } from "vitest";
import { Fleet, valuesIn } from "../../../test/metrics/fleet.js";
import { call, end, start, times } from "../../../test/scenario.js";

const burst = (tool: string) => times(3, () => call(tool, { tool }));
const scrape = async (fleet: Fleet, caps: object) => valuesIn(await fleet.server(caps).render());

test("past the cap, agents' counters go to other, and their gauges are left out and counted", async () => {
  const fleet = new Fleet();
  for (const agent of ["zebra", "mole", "ant", "bee"]) fleet.play(agent, start(), burst(`${agent}-tool`), end());
  const values = await scrape(fleet, { maxAgents: 2 });
  expect(values).toMatchObject({
    'agent_runs_total{agent="zebra",status="ok"}': 1,
    'agent_runs_total{agent="mole",status="ok"}': 1,
    'agent_runs_total{agent="other",status="ok"}': 2,
    'agent_tool_repetition_total{agent="other",tool="other"}': 2,
    'tool_duration_seconds_count{agent="other",tool="other"}': 6,
    agents: 4,
    agents_omitted: 2,
  });
  expect(Object.keys(values).filter((series) => /"ant|"bee/.test(series))).toEqual([]);
  expect(Object.keys(values).filter((series) => series.startsWith("agent_ever_green"))).toEqual([
    'agent_ever_green{agent="zebra"}',
    'agent_ever_green{agent="mole"}',
  ]);
});

test("past the cap, tools go to other", async () => {
  const values = await scrape(new Fleet().play("a", ["z", "y", "7", "b"].map(burst)), { maxTools: 2 });
  expect(Object.entries(values).filter(([series]) => /repetition|tool_duration_seconds_count/.test(series))).toEqual([
    ['agent_tool_repetition_total{agent="a",tool="z"}', 1],
    ['agent_tool_repetition_total{agent="a",tool="y"}', 1],
    ['agent_tool_repetition_total{agent="a",tool="other"}', 2],
    ['tool_duration_seconds_count{agent="a",tool="z"}', 3],
    ['tool_duration_seconds_count{agent="a",tool="y"}', 3],
    ['tool_duration_seconds_count{agent="a",tool="other"}', 6],
  ]);
});

test("a tool whose calls get no result still shows its bursts", async () => {
  const fleet = new Fleet().play(
    "a",
    times(3, () => ({ type: "tool_call", tool: "ping", args: { to: "b" } })),
  );
  expect((await scrape(fleet, {}))['agent_tool_repetition_total{agent="a",tool="ping"}']).toBe(1);
});

test("names that would be the same bytes are one series", async () => {
  const [reading] = new Fleet().play("a", start(), end()).readings();
  const readings = async () => ["a\ud800", "a\ud801"].map((agent) => ({ ...reading, agent }));
  const sent = Buffer.from(await new Fleet().server({}, { readings }).render()).toString();
  expect(valuesIn(sent)).toMatchObject({ 'agent_runs_total{agent="a\ufffd",status="ok"}': 2, agents_omitted: 1 });
});

test("whatever agents and tools come, no counter falls and no call is lost", async () => {
  const step = fc.record({
    agent: fc.constantFrom("m", "a", "other", "z"),
    tool: fc.constantFrom("x", "1", "other", "read_file", "0"),
    answered: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 20 }), async (steps) => {
    const caps = { maxAgents: 2, maxTools: 2 };
    const fleet = new Fleet({ metrics: caps });
    let before: Record<string, number> = {};
    for (const [index, { agent, tool, answered }] of steps.entries()) {
      fleet.play(
        agent,
        times(3, () => call(tool, { index }).slice(0, answered ? 2 : 1)),
      );
      const values = await scrape(fleet, caps);
      const counters = Object.keys(values).filter((series) => /_(total|bucket|count|sum)\{/.test(series));
      expect(counters.filter((series) => values[series] < (before[series] ?? 0))).toEqual([]);
      const sum = (name: string) => counters.reduce((all, each) => all + (each.startsWith(name) ? values[each] : 0), 0);
      expect(sum("agent_tool_repetition_total")).toBe(index + 1);
      expect(sum("tool_calls_total")).toBe(3 * steps.slice(0, index + 1).filter((each) => each.answered).length);
      before = values;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
