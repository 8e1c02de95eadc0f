import { expect, test } from "vitest";
import { renderComparisonMarkdown } from "../reports/comparison-text.js";
import { compare } from "./compare.js";
import { marginOfError, sampleOf } from "./difference.js";

const runs = (count: number, fields = (_index: number) => ({})) =>
  Array.from({ length: count }, (_, index) => ({ calls: 3, failed: false, alarms: [], ...fields(index) }));
const failing = (count: number, failed: number) => runs(count, (index) => ({ failed: index < failed }));
const measure = (comparison, id: string) => comparison.measures.find((each) => each.id === id);

test("the margin is the t quantile times the standard error", () => {
  const sample = sampleOf([1, 2, 3, 4, 5, 6].map((value) => ({ value })));
  expect(marginOfError(sample, sample, 0.05)).toBeCloseTo(2.5706 * Math.sqrt((2 * 3.5) / 6), 3);
});

test.each([
  ["more failures", failing(50, 2), failing(50, 20), "worse"],
  ["fewer failures", failing(50, 20), failing(50, 2), "better"],
  ["a few more failures", failing(50, 2), failing(50, 5), "noClearChange"],
  ["a small sample that missed the rare failures", failing(20, 0), failing(200, 20), "noClearChange"],
  ["one failure in a small sample", failing(500, 0), failing(20, 1), "noClearChange"],
  ["three failures against none", failing(3, 0), failing(3, 3), "tooFewRuns"],
  ["eight failures against none", failing(8, 0), failing(8, 8), "worse"],
  ["one run a side", failing(1, 0), failing(1, 1), "tooFewRuns"],
  [
    "a slightly slower machine",
    runs(99, () => ({ seconds: 10 })),
    runs(99, () => ({ seconds: 10.5 })),
    "noClearChange",
  ],
  ["twice the cost", runs(30, () => ({ costUsd: 0.1 })), runs(30, () => ({ costUsd: 0.2 })), "worse"],
  ["runs that no longer end", runs(30), runs(30, () => ({ unfinished: true, calls: 1 })), "worse"],
  [
    "lower scores with fewer calls",
    runs(30, () => ({ score: 0.9 })),
    runs(30, () => ({ score: 0.4, calls: 1 })),
    "worse",
  ],
  [
    "more successes with more calls",
    runs(30, () => ({ succeeded: false })),
    runs(30, () => ({ succeeded: true, calls: 9 })),
    "better",
  ],
  [
    "an alarm that is about many runs",
    runs(30),
    runs(30, () => ({ alarms: [{ type: "tool_error_rate" }] })),
    "noClearChange",
  ],
])("%s", (_name, before, after, verdict) => {
  expect(compare(before, after).verdict).toBe(verdict);
});

test("the range of a share stays within what is possible", () => {
  expect(measure(compare(failing(20, 0), failing(20, 19)), "failed").interval).toEqual([expect.closeTo(0.85, 1), 1]);
});

test("one bad session is one observation, however many turns it has", () => {
  const turns = (bad: number, isGrouped: boolean) =>
    runs(300, (index) => ({ failed: index < bad, group: isGrouped ? `s${Math.floor(index / 12)}` : "all" }));
  expect(compare(turns(0, true), turns(12, true))).toMatchObject({
    verdict: "noClearChange",
    observations: { after: 25 },
  });
  expect(compare(turns(0, false), turns(12, false)).verdict).toBe("worse");
});

test("an unchanged agent with skewed measures is seldom called worse", () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const skewed = () => Math.exp(4 * random() ** 3);
  const draw = (count: number) =>
    runs(count, () => ({
      failed: random() < 0.1,
      calls: skewed(),
      tokens: skewed(),
      costUsd: skewed(),
      seconds: skewed(),
    }));
  const verdicts = Array.from({ length: 400 }, (_, index) => compare(draw(20), draw(index % 2 ? 20 : 100)).verdict);
  expect(verdicts.filter((verdict) => verdict === "worse").length).toBeLessThanOrEqual(10);
});

test("what was not recorded is unknown, and counts in no mean", () => {
  const comparison = compare(
    runs(30),
    runs(30, (index) => (index < 10 ? { costUsd: 0.3 } : {})),
  );
  expect(measure(comparison, "costUsd")).toMatchObject({ before: null, after: expect.closeTo(0.3), change: null });
  expect(renderComparisonMarkdown(comparison)).toContain("| cost a run | unknown | \\$0.3 (of 10 runs) |");
});

test("the tools and incidents behind a difference are named, the largest first, and stay text in Markdown", () => {
  const tool = (name: string, failedCalls: number) => ({ tool: name, calls: 3, failedCalls });
  const before = runs(30, () => ({ tools: [tool("same", 1), tool("read", 1)] }));
  const alarms = [{ type: "stuck", incident: "pay fails: <b>|" }];
  const comparison = compare(
    before,
    runs(30, () => ({ tools: [tool("same", 1), tool("read", 0), tool("pay", 3)], alarms })),
  );
  expect(comparison.contributors.failedCalls).toEqual([
    { name: "pay", before: 0, after: 3 },
    { name: "read", before: 1, after: 0 },
  ]);
  expect(renderComparisonMarkdown(comparison)).toContain("| pay fails: \\<b\\>\\| | 0% | 100% | +100 pts |");
});
