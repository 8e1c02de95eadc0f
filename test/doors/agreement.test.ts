import fc from "fast-check";
import { expect, test } from "vitest";
import { START } from "../scenario.js";
import { troubledConfig, troubledRuns } from "../troubled-runs.js";
import { sameIn, throughHooks, throughLibrary, throughScan, throughServer } from "./doors.js";

const ACROSS_RUNS = ["empty_response", "failed_wait", "high_error_rate", "tool_error_rate"];

const cases = fc.record({
  runs: troubledRuns,
  config: fc.tuple(troubledConfig, fc.nat(4)).map(([config, n]) => (n ? config : { ...config, capture: "none" })),
  batches: fc.array(fc.constantFrom(1, 2, 5, 9, 40, -1, -3, -12), { minLength: 1 }),
  restarts: fc.array(fc.nat(120), { maxLength: 6 }),
  seed: fc.nat(),
});

const shuffled = (items, seed) =>
  fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];

/** The runs overlap, and each keeps its own order. */
function interleaved(runs, seed) {
  const waiting = runs.map((events) => [...events]);
  const turns = runs.flatMap((events, index) => events.map(() => index));
  return shuffled(turns, seed).map((index, position) => ({
    ...waiting[index].shift(),
    ...{ agent: "bot", session: "s", id: `e${position}`, time: START + position * 1000 },
  }));
}

test("every door gives the same findings, verdicts and run statuses, in any batching and with restarts", async () => {
  const seen = { types: new Set(), verdicts: new Set(), statuses: new Set() };
  for (const { runs, config, batches, restarts, seed } of fc.sample(cases, { seed: 11, numRuns: 24 })) {
    const events = interleaved(runs, seed);
    const library = throughLibrary(events, config);
    const expected = { ...sameIn(library), verdicts: library.verdicts };
    expect(throughLibrary(events, config, restarts)).toMatchObject(expected);
    expect(await throughServer(events, config, batches)).toMatchObject(expected);

    const hooks = throughHooks(events, config);
    expect(hooks.verdicts).toEqual(library.verdicts);
    // What a guard forwards is masked and cut, and states the verdicts that were given.
    expect(await throughServer(hooks.sealed, config, batches)).toMatchObject(expected);
    expect(sameIn(await throughServer(hooks.sealed, config, batches, { imported: true }))).toEqual(sameIn(library));
    expect(sameIn(await throughScan(hooks.sealed, config))).toEqual(sameIn(library));
    const stated = events.map((event, index) => ({ ...event, verdict: library.verdicts[index] }));
    expect(sameIn(await throughScan(stated, config))).toEqual(sameIn(library));

    for (const { type } of library.findings) seen.types.add(type);
    for (const verdict of library.verdicts) seen.verdicts.add(verdict);
    for (const { status } of Object.values(library.runs)) seen.statuses.add(status);
  }
  expect(seen.types.size).toBeGreaterThanOrEqual(15);
  expect([seen.verdicts.size, seen.statuses.size]).toEqual([4, 4]);
});

test("batches that overtake each other change no finding within a run, and no total", async () => {
  // These depend on what other runs did in between, which a replay of one run does not undo.
  const withinRuns = ({ findings, runs }) => ({
    findings: findings
      .filter(({ type }) => ![...ACROSS_RUNS, "prompt_drift_caused"].includes(type))
      .filter(({ description }) => !description.includes("in an earlier turn")),
    runs,
  });
  const totals = async ({ parts }) => {
    const { inputTokens, outputTokens, runs } = (await parts.store.getAgent("bot")).reading.counters;
    return { inputTokens, outputTokens, runs };
  };
  for (const { runs, config: given, batches, seed } of fc.sample(cases, { seed: 12, numRuns: 20 })) {
    // Which verdicts are really given depends on what has come by then.
    const config = { ...given, guard: { mode: "observe" } };
    const events = interleaved(runs, seed);
    const size = 1 + (seed % 12);
    const chunks = Array.from({ length: Math.ceil(events.length / size) }, (_, n) =>
      events.slice(n * size, (n + 1) * size),
    );
    const mixed = shuffled(chunks, seed).flat();
    const inOrder = await throughServer(events, config);
    const server = await throughServer(mixed, config, batches);
    expect(withinRuns(server)).toEqual(withinRuns(inOrder));
    expect(await totals(server)).toEqual(await totals(inOrder));
    expect(withinRuns(await throughScan(mixed, config))).toEqual(withinRuns(inOrder));
    expect(withinRuns(throughLibrary(mixed, config))).toEqual(withinRuns(inOrder));
  }
});
