import { expect, test } from "vitest";
import { scanEvents } from "../../../test/report-of.js";
import { call, start } from "../../../test/scenario.js";

test("says once that events with a repeated id were ignored, since the id may have been meant as the call's", () => {
  const calls = ["a", "b"].map((id) => call("search", { id }).map((event) => ({ ...event, id })));
  const { warnings } = scanEvents({ trace: [start(), calls] });
  expect(warnings).toMatchObject([{ line: 3, message: expect.stringContaining('by "call"') }]);
});
