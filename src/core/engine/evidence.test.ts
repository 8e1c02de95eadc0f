import { expect, test } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { boundedEvidence } from "./evidence.js";

const FIELDS = {
  plain: { tool: "search", count: 3, refused: false, error: undefined, zero: -0 },
  "secret texts": { error: `bad key ${FAKE_KEY}`, long: "word\n".repeat(200) },
  "a secret name": { apiKey: 1234, tool: "search" },
  "a secret as a name": { [FAKE_KEY]: true },
  "a name and a value": { name: "password", value: "hunter2" },
  "numbers that JSON lacks": { rate: Number.NaN },
  "a long name": { ["k".repeat(150)]: 1 },
  "a prototype's name": JSON.parse('{"__proto__": "text"}'),
};

test.each(Object.entries(FIELDS))("flat evidence with %s is bounded as nested evidence is", (_name, fields) => {
  const { inner } = boundedEvidence({ inner: fields });
  const first = boundedEvidence(fields);
  expect(first).toStrictEqual(inner);
  expect(boundedEvidence(fields, first)).toStrictEqual(inner);
  expect(JSON.stringify(first)).not.toContain(FAKE_KEY);
});

test("keeps twenty fields, and survives one that throws", () => {
  const many = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`field${index}`, index]));
  expect(Object.keys(boundedEvidence(many))).toHaveLength(20);
  const throwing = Object.defineProperty({}, "size", { enumerable: true, get: () => JSON.parse("{") });
  expect(boundedEvidence(throwing)).toEqual({ size: "[unreadable]" });
});
