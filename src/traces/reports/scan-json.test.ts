import { expect, test } from "vitest";
import { scanEvents } from "../../../test/report-of.js";
import { renderScanJson } from "./scan-json.js";

test.each([1, 100, 101, 250])("the pieces of a scan of %i runs join to its JSON", (count) => {
  const runs = Array.from({ length: count }, (_, index) => ({ type: "run_end", run: `r${index}` }));
  const result = scanEvents({ "a.jsonl": runs });
  expect(result.runs).toHaveLength(count);
  expect([...renderScanJson(result)].join("")).toBe(`${JSON.stringify(result)}\n`);
});
