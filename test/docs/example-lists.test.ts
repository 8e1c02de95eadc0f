import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../e2e/telltale.js";
import { SHOWN_LINES } from "./commands/shown-lines.js";
import { NOT_RUN, RUN_BY } from "./example-lists.js";
import { BLOCKS } from "./pages.js";

const listed = [...Object.values(RUN_BY), ...Object.values(NOT_RUN)].flat();

// commands/lines.test.ts asks the same of each line of shell.
test("every block is run by a test, or has a reason in example-lists.ts", () => {
  const unlisted = BLOCKS.filter(({ id, language }) => language !== "sh" && !listed.includes(id));
  expect(unlisted.map(({ id }) => id)).toEqual([]);
});

test("the lists name only examples and tests that exist, and each example once", () => {
  const shown = [...BLOCKS.map(({ id }) => id), ...SHOWN_LINES];
  expect(listed.filter((name, index) => !shown.includes(name) || listed.indexOf(name) !== index)).toEqual([]);
  expect(Object.keys(RUN_BY).filter((file) => !existsSync(join(ROOT, file)))).toEqual([]);
});
