import { expect, test } from "vitest";
import { parseEmbeddedJson, parseJson, TooDeepError } from "./json.js";

test("two long ids stay two ids, and nothing else changes", () => {
  const text = String.raw`[9007199254740993, -9007199254740995, 9007199254740991, 1e30, "a\\", "\" 9007199254740993"]`;
  const expected = ["9007199254740993", "-9007199254740995", 9007199254740991, 1e30, "a\\", '" 9007199254740993'];
  expect(parseJson(text, 5)).toEqual(expected);
});

test("nesting is refused just beyond the limit, however deep it goes", () => {
  const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
  expect(parseJson(nested(200), 200)).toHaveLength(1);
  expect(() => parseJson(nested(201), 200)).toThrow("nested more than 200 levels deep (limits.maxDepth)");
  expect(() => parseJson(nested(100_000), 200)).toThrow(TooDeepError);
});

test("text is read as JSON only if it spells an object or a list", () => {
  expect([' {"a":1}\n', "[]", "[-1]"].map((text) => parseEmbeddedJson(text))).toEqual([{ a: 1 }, [], [-1]]);
  for (const text of ["5", '"a"', "[INFO] started", '{"a":', "{a: 1}", "[1] and [2]"]) {
    expect(parseEmbeddedJson(text)).toBeUndefined();
  }
});

test.each([1, 600_000])("the depth of embedded JSON counts no bracket in a text of %i of them", (length) => {
  const value = [[{ text: `"${"[".repeat(length)}\\` }], [[]]];
  expect(parseEmbeddedJson(JSON.stringify(value), 3)).toEqual(value);
  expect(parseEmbeddedJson(JSON.stringify([value]), 3)).toBeUndefined();
});
