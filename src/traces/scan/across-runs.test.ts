import fc from "fast-check";
import { expect, test } from "vitest";
import { scanEvents } from "../../../test/report-of.js";
import { play } from "../../../test/scenario.js";
import { troubledConfig, troubledRuns } from "../../../test/troubled-runs.js";

const START = Date.UTC(2026, 2, 2);
const byId = (findings) => findings.toSorted((one, other) => one.id.localeCompare(other.id));
const response = (run, inputTokens, second?) => ({
  type: "model_response",
  agent: "shop",
  run,
  inputTokens,
  time: second && START + second * 1000,
});
const overspent = (files) =>
  scanEvents(files, { config: { budget: { maxTokensPerDay: 10 } } }).findings.map(
    ({ source, line }) => `${source}:${line}`,
  );

test("overlapping runs in files of their own give the findings that they give live", () => {
  const types = new Set();
  fc.assert(
    fc.property(troubledRuns, troubledConfig, fc.nat(), (runs, troubled, seed) => {
      // A run that the guard stops live ends otherwise than its events say.
      const config = { ...troubled, guard: { mode: "observe" } };
      const turns = runs.flatMap((events, index) => events.map(() => index));
      const [order] = fc.sample(fc.shuffledSubarray(turns, { minLength: turns.length }), { seed, numRuns: 1 });
      const waiting = runs.map((events) => [...events]);
      const live = order.map((index, at) => ({ ...waiting[index].shift(), time: START + at * 1000 }));
      const played = play(live, { config });
      const files = runs.map((_, index) => [`${index}.jsonl`, live.filter((_event, at) => order[at] === index)]);
      const { findings } = scanEvents(Object.fromEntries(files), { config, agent: played.engine.agent });
      expect(byId(findings)).toMatchObject(byId(played.findings));
      for (const { type } of findings) types.add(type);
    }),
    { seed: 1, numRuns: 25 },
  );
  expect([...types]).toEqual(expect.arrayContaining(["tool_error_rate", "high_error_rate"]));
});

test("equal times go by path, and then by position", () => {
  expect(overspent({ b: [response("r1", 4, 1), response("r2", 4, 1)], a: [response("r3", 4, 1)] })).toEqual(["b:2"]);
});

test("a run keeps its own order when its clock jumps back", () => {
  expect(overspent({ a: [response("r1", 6, 9), response("r1", 6, 1)] })).toEqual(["a:2"]);
});

test("an event without a time follows the one before it", () => {
  const reply = (run, second?) => ({ ...response(run, undefined, second), type: "run_end", reply: "OK." });
  const { findings } = scanEvents({ a: [reply("r1", 5), reply("r2")], b: [reply("r3", 3)] });
  expect(findings).toMatchObject([{ type: "empty_response", run: "r2" }]);
});
