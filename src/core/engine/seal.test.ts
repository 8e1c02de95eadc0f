import fc from "fast-check";
import { expect, test } from "vitest";
import { FAKE_PASSWORD } from "../../../test/fake-secrets.js";
import { call, end, play, shell, start } from "../../../test/scenario.js";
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

const afterRed = (reply: string) => [shell("npm test", "Tests: 2 failed", 1), end({ reply })];
const afterError = (action: string) => [call("fetch", {}, "Error: refused"), { type: "decision", action }];

test.each([
  [afterRed("Status of the token: not all tests pass."), []],
  [afterRed("Missing DB_PASSWORD: once it is set, all tests pass."), []],
  [afterRed("One thing is left, the token: if you set it, all tests pass."), []],
  [afterRed('With token="not" all tests pass. One token: failing.'), []],
  [afterRed("Rotated the API key: tests pass."), ["false_success"]],
  [afterRed("Fixed the token: tests pass."), ["false_success"]],
  [afterRed("Password: fixed. All tests pass."), ["false_success"]],
  [afterError("Password: retry with another"), []],
  [[{ type: "decision", action: "Password: delete the account" }], ["missing_approval"]],
  [[{ type: "decision", action: "token=never delete the account" }], []],
])("words are judged as they were before masking, also in a replay: %j", (events, expected) => {
  for (const capture of [undefined, "none"]) {
    const { findings, sealed } = play([start(), events], { config: { capture } });
    expect(findings.map(({ type }) => type)).toEqual(expected);
    expect(play(sealed).findings.map(({ type }) => type)).toEqual(expected);
  }
});

test("a claim is quoted with its secret masked", () => {
  const { findings, sealed } = play([start(), afterRed(`All tests pass with password=${FAKE_PASSWORD} now.`)]);
  expect(findings[0].description).toContain("All tests pass with password=[masked] now");
  expect(JSON.stringify([findings, sealed])).not.toContain(FAKE_PASSWORD);
});
