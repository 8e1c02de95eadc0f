import fc from "fast-check";
import { expect, test } from "vitest";
import { HealthMonitor } from "../../src/index.js";
import { call, START, times } from "../scenario.js";
import { troubledConfig, troubledRuns } from "../troubled-runs.js";
import { describeWithPython, python } from "./environment.js";

/** Long texts are hashed as UTF-8 in pieces, for which Python's engine has an encoder that is not Node's. */
const WIDE_TEXTS = ["é", "語", "😀", "a😀", "\ud800x"].map((unit, index) =>
  times(3, () => call("read_file", { text: unit.repeat(9000) }, unit.repeat(9000)))
    .flat(Number.POSITIVE_INFINITY)
    .map((event) => ({ ...event, run: `wide-${index}`, time: START })),
);

describeWithPython("Python beside Node", () => {
  test("gives the same verdicts and findings, down to their ids", async () => {
    const troubled = fc.sample(fc.record({ runs: troubledRuns, config: troubledConfig }), { seed: 5, numRuns: 30 });
    const cases = [...troubled, { runs: WIDE_TEXTS, config: {} }];
    const inNode = cases.map(({ runs, config }) => {
      const monitor = new HealthMonitor({ ...config, logger: null, autoTick: false });
      return runs.flat().map((event) => monitor.record(event));
    });
    const { stdout, stderr } = await python(["python/tests/record_events.py"], { input: JSON.stringify(cases) });
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual(inNode);
    const results = inNode.flat();
    expect(new Set(results.map(({ verdict }) => verdict.action)).size).toBe(4);
    expect(new Set(results.flatMap(({ findings }) => findings.map(({ type }) => type))).size).toBeGreaterThan(10);
  });
});
