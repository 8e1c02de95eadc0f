import fc from "fast-check";
import { expect, test } from "vitest";
import { FAKE_KEY, FAKE_PASSWORD } from "../../../test/fake-secrets.js";
import { play, tick, wait } from "../../../test/scenario.js";
import { troubledConfig, troubledRuns } from "../../../test/troubled-runs.js";
import { HealthMonitor } from "../../index.js";
import { Scanner } from "../../traces/scan/scanner.js";
import { parseConfig } from "../config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import { parseEvent } from "../events/parse-event.js";

const ACROSS_RUNS = ["empty_response", "high_error_rate", "tool_error_rate"];
const byId = (findings) => findings.toSorted((one, other) => one.id.localeCompare(other.id));

/** Checks a property, and that the runs tried were troubled enough for it to mean something. */
function holds(property: (runs: object[][], config: object, played: ReturnType<typeof play>, seed: number) => void) {
  const types = new Set();
  const verdicts = new Set();
  fc.assert(
    fc.property(troubledRuns, troubledConfig, fc.nat(), (runs, config, seed) => {
      const played = play(runs, { config });
      for (const { type } of played.findings) types.add(type);
      for (const verdict of played.verdicts) verdicts.add(verdict);
      property(runs, config, played, seed);
    }),
    { seed: 1, numRuns: 40 },
  );
  expect(types.size).toBeGreaterThanOrEqual(15);
  expect(verdicts.size).toBe(4);
}

test("a snapshot and restore at any event changes no finding, verdict, notice or score", () => {
  holds((runs, config) => {
    // The last run is left open, so that the clock finds it.
    const script = [runs.flat().slice(0, -1), wait(3600), tick()];
    const [straight, restored] = [false, true].map((restoring) => {
      const { findings, verdicts, messages, notices, engine, now } = play(script, { config, restoring });
      return {
        findings,
        verdicts,
        messages,
        notices,
        views: engine.view.reading(now),
      };
    });
    expect(restored).toEqual(straight);
  });
});

test("interleaving runs changes no finding or verdict within a run", () => {
  holds((runs, config, played, seed) => {
    const turns = runs.flatMap((events, index) => events.map(() => index));
    const [order] = fc.sample(fc.shuffledSubarray(turns, { minLength: turns.length }), { seed, numRuns: 1 });
    const waiting = runs.map((events) => [...events]);
    const withinRuns = ({ findings, sealed }) => ({
      findings: byId(findings.filter(({ type }) => !ACROSS_RUNS.includes(type))),
      verdicts: sealed.toSorted((one, other) => one.time.localeCompare(other.time)).map(({ verdict }) => verdict),
    });
    const mixed = order.map((index) => waiting[index].shift());
    expect(withinRuns(play(mixed, { config }))).toEqual(withinRuns(played));
  });
});

test("replaying the stored form of the events gives the same findings and verdicts", () => {
  const outline = ({ findings, verdicts }) => ({
    findings: findings.map(({ description, evidence, ...rest }) => rest),
    verdicts,
  });
  holds((_runs, config, played) => {
    expect(outline(play(JSON.parse(JSON.stringify(played.sealed)), { config }))).toEqual(outline(played));
  });
});

test("no secret reaches a finding, a verdict, a notice, a stored event or a snapshot", () => {
  holds((runs, config, { findings, messages, notices, sealed }, seed) => {
    const events = runs.flat();
    const snapshot = play(events.slice(0, 1 + (seed % events.length)), { config }).engine.save();
    expect(JSON.stringify(events)).toContain(FAKE_KEY);
    for (const kept of [findings, messages, notices, sealed, snapshot]) {
      for (const secret of [FAKE_KEY.slice(0, 16), FAKE_PASSWORD.slice(0, 6)]) {
        expect(JSON.stringify(kept)).not.toContain(secret);
      }
    }
  });
});

test("the library and a scan agree on the findings, the verdicts and the scorecard", () => {
  holds((runs, config) => {
    let now = 0;
    const monitor = new HealthMonitor({ ...config, agent: "worker", logger: null, autoTick: false, now: () => now });
    const scanner = new Scanner({ config: parseConfig(config, BUILT_IN_DETECTORS), agent: "worker" });
    const file = scanner.open({ path: "a.jsonl" }, {});
    const live = runs.map(([first, ...rest]) => {
      const run = monitor.startRun(first);
      const verdicts = new Set(["allow"]);
      file.event(parseEvent(first).event, {});
      for (const event of rest) {
        now = event.time;
        verdicts.add(monitor.record(event).verdict.action);
        // A live run that was stopped ends as such, and its trace says so.
        const isStopped = event.type === "run_end" && verdicts.has("stop");
        file.event(parseEvent(isStopped ? { ...event, status: "stopped" } : event).event, {});
      }
      return {
        findings: run.classify(),
        verdict: ["stop", "block", "nudge", "allow"].find((each) => verdicts.has(each)),
      };
    });
    file.close();
    const scan = scanner.finish({});
    expect(byId(scan.findings)).toMatchObject(byId(live.flatMap(({ findings }) => findings)));
    expect(scan.runs.map(({ verdict }) => verdict)).toEqual(live.map(({ verdict }) => verdict));
    expect(scan.stats).toEqual(monitor.failureStats());
    const { scores, signals, status } = monitor.scorecard();
    expect(scan.scorecards).toMatchObject([{ scores, signals, status, progress: monitor.progress() }]);
  });
});
