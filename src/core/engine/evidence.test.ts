import { expect, test } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { boundedEvidence } from "./evidence.js";

test("is masked by value and by name, and cut", () => {
  const evidence = { error: `bad key ${FAKE_KEY}`, apiKey: 1234, [FAKE_KEY]: true, long: "word ".repeat(200) };
  const { long, ...rest } = boundedEvidence(evidence);
  expect([rest, long.length]).toEqual([{ error: "bad key [masked]", apiKey: "[masked]", "[masked]": true }, 300]);
});

test("keeps twenty fields, and survives one that throws", () => {
  const many = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`field${index}`, index]));
  expect(Object.keys(boundedEvidence(many))).toHaveLength(20);
  const throwing = Object.defineProperty({}, "size", { enumerable: true, get: () => JSON.parse("{") });
  expect(boundedEvidence(throwing)).toEqual({ size: "[unreadable]" });
});
