import fc from "fast-check";
import { expect, test } from "vitest";
import { mostHitsAllowed, sampleNeeded, upperBound } from "./binomial.js";

test("with no hits, the bound has its closed form", () => {
  for (const total of [1, 10, 300, 100_000]) expect(upperBound(0, total)).toBeCloseTo(1 - 0.05 ** (1 / total), 7);
});

test("with one miss, the bound has its closed form", () => {
  expect(upperBound(19, 20)).toBeCloseTo(0.95 ** (1 / 20), 7);
  expect(upperBound(20, 20)).toBe(1);
});

test("a large sample does not underflow, and nears the normal bound", () => {
  expect(upperBound(10_000, 100_000)).toBeCloseTo(0.1 + 1.645 * Math.sqrt(0.09 / 100_000), 4);
});

test("showing 1% takes 299 clean traces, or 473 with one alarm", () => {
  expect([sampleNeeded(0, 0.01), sampleNeeded(1, 0.01)]).toEqual([299, 473]);
  expect([298, 299, 472, 473].map((total) => mostHitsAllowed(total, 0.01))).toEqual([undefined, 0, 0, 1]);
});

test("the hits allowed are the most whose bound is under the rate", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 3000 }), fc.integer({ min: 1, max: 90 }), (total, percent) => {
      const most = mostHitsAllowed(total, percent / 100) ?? -1;
      if (most >= 0) expect(upperBound(most, total)).toBeLessThanOrEqual(percent / 100 + 1e-8);
      expect(upperBound(most + 1, total)).toBeGreaterThan(percent / 100);
    }),
    { seed: 1 },
  );
});
