import fc from "fast-check";
import { expect, test } from "vitest";
import { sealPayload } from "./seal.js";

test("a payload is cut exactly when its JSON is too long", () => {
  const longest = fc.constantFrom(["\0".repeat(50)], [-1e-5 / 3, -Number.MAX_VALUE], {
    "\0\0\0": [],
  });
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.jsonValue(), longest)), (value) => {
      const { length } = JSON.stringify(value);
      expect(sealPayload(value, length)).toBe(value);
      expect(sealPayload(value, length - 1)).toContain("characters cut");
    }),
    { seed: 1, numRuns: 500 },
  );
});
