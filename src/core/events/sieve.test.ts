import fc from "fast-check";
import { expect, test } from "vitest";
import { Sieve } from "./sieve.js";

const RULES = [["0s"], ["sk-"], ["0µs"], ["\nok "], ["password", "0 fail"]].map((cues) => ({ cues }));
const sieve = new Sieve(RULES);

test("gives the rules whose cues a text holds, in any case and with any digit", () => {
  expect(sieve.rulesFor("nothing to see in this line, which is long enough to be encoded")).toEqual([]);
  expect(sieve.rulesFor("ok 7s PASSWORD")).toEqual([RULES[0], RULES[3], RULES[4]]);
});

test("finds a cue wherever it stands, also across the pieces of a long text", () => {
  const filler = fc.string({ unit: fc.constantFrom("x", "q", "é", "語", "🙂"), maxLength: 40 });
  const padding = fc.oneof(fc.constant(0), fc.integer({ min: 16_360, max: 16_390 }));
  fc.assert(
    fc.property(fc.constantFrom(...RULES), padding, filler, filler, (rule, length, before, after) => {
      const lead = length === 0 ? before : "x".repeat(length);
      for (const cue of rule.cues) expect(sieve.rulesFor(lead + cue + after)).toContain(rule);
      expect(sieve.rulesFor(lead + after)).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
