import { expect, test } from "vitest";
import { hexRuns } from "./hex-runs.js";

test.each([
  "",
  "3fa91c",
  "3fa91c2",
  "[main 3FA91c2] fixed 0a1b2c3d4e, not abcdeg12345 or 123456",
  "é3fa91c2→3fa91c3İ3fa91c",
  "a1".repeat(38),
  `x${"a1".repeat(39)}`,
])("finds the runs that a regular expression finds in %j, wherever it starts", (text) => {
  for (let indent = 0; indent < 8; indent++)
    expect(hexRuns(" ".repeat(indent) + text)).toEqual(text.match(/[\da-fA-F]{7,70}/g) ?? []);
});
