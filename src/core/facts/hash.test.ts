import { expect, test } from "vitest";
import { hashJson } from "./hash.js";

test("a field that is not set counts as absent, and one that is null does not", () => {
  expect(hashJson({ tool: "search", batch: undefined })).toBe(hashJson({ tool: "search" }));
  expect(hashJson({ tool: "search", batch: null })).not.toBe(hashJson({ tool: "search" }));
});
