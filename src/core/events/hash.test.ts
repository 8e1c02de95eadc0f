import { expect, test } from "vitest";
import { hashJson } from "./hash.js";

test("a field that is not set counts as absent, and one that is null does not", () => {
  expect(hashJson({ tool: "search", batch: undefined })).toBe(hashJson({ tool: "search" }));
  expect(hashJson({ tool: "search", batch: null })).not.toBe(hashJson({ tool: "search" }));
});

test.each([
  ["a short text", "tea", "0pv9srt1xsnwxf"],
  ["a long text", "é".repeat(33), "10f8ixy08mowpl"],
  ["a text of several pieces", `x${"語".repeat(6000)}`, "0bgg6l70mf1qxw"],
  ["nested values", { a: [1, null, true], b: { c: "d" } }, "04mi5tg0p2x820"],
])("%s has the hash that stored events hold", (_what, value, hash) => {
  expect(hashJson(value)).toBe(hash);
});
