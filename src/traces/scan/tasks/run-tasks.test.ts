import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../../test/e2e/telltale.js";
import { RELATED_FILES } from "../../../../test/related-files.js";
import { VALID_TRACES } from "../../../../test/valid-traces.js";
import { parseConfig, settingsFor } from "../../../core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../../../core/detectors/built-in.js";
import { findFiles } from "../../readers/input/find-files.js";
import { readFiles } from "../../readers/read-traces.js";
import { Scanner } from "../scanner.js";
import { divide, planFor } from "./plan.js";
import { runTasks } from "./run-tasks.js";
import { runTask } from "./scan-task.js";

const options = { config: parseConfig({}, BUILT_IN_DETECTORS) };
const filesOf = (contents) => findFiles([folderWith(contents)]).files;

async function scanWhole(files) {
  const scanner = new Scanner(options);
  await readFiles(files, { limits: settingsFor(options.config).limits }, scanner);
  return scanner.finish({});
}

/** Gives the result, and how many files each task had that was run. */
async function scanByPlan(files, plan) {
  const scanner = new Scanner(options);
  const sizes = [];
  const run = (task) => {
    sizes.push(task.files.length);
    return runTask(task);
  };
  for (const { part } of await runTasks(files, plan, options, run)) scanner.addPart(part);
  return { result: scanner.finish({}), sizes };
}

const scanApart = (files) =>
  scanByPlan(
    files,
    files.map((file) => [file]),
  );

test.each(Object.entries(RELATED_FILES))(
  "%s: files in tasks of their own give the same result",
  async (_, contents) => {
    const files = filesOf(contents);
    const { result, sizes } = await scanApart(files);
    expect(result).toEqual(await scanWhole(files));
    expect(result.problems).toEqual([]);
    expect(sizes.length).toBeGreaterThan(files.length);
  },
);

test("files that have nothing to do with each other are read once", async () => {
  const files = filesOf(
    Object.fromEntries(Object.entries(VALID_TRACES).map(([id, trace]) => [join(id, `${id}.jsonl`), trace])),
  );
  const { result, sizes } = await scanApart(files);
  // These are listed in the order in which runs closed.
  const comparable = (scanned) => ({ ...scanned, notChecked: new Set(scanned.notChecked) });
  expect(comparable(result)).toEqual(comparable(await scanWhole(files)));
  expect(sizes).toEqual(files.map(() => 1));
});

test("namesakes are read once, and only the first gives its agent its name", async () => {
  const files = filesOf({ "a/run.jsonl": [{ type: "run_end" }], "b/run.jsonl": [{ type: "run_end" }] });
  const { result, sizes } = await scanApart(files);
  expect(result.runs.map(({ agent }) => agent)).toEqual(["run", files[1].path]);
  expect(sizes).toEqual([1, 1]);
});

test.each([
  "a Claude Code subagent",
  "a Codex subagent",
  "a Gemini CLI subagent",
  "an archived copy",
  "a trace of spans",
])("the plan foresees %s, and keeps another file apart", (name) => {
  const files = filesOf({ ...RELATED_FILES[name], "z.jsonl": VALID_TRACES.telltale });
  expect(divide(files, 1)).toEqual([files.slice(0, 2), files.slice(2)]);
});

test("only a large input without a pipe is divided", () => {
  const files = (size) => ["a", "b", "c"].map((path) => ({ path, named: true, size }));
  expect(planFor(files(1e6))).toHaveLength(1);
  expect(planFor(files(1e8))).toHaveLength(3);
  expect(planFor([...files(1e8), { path: "-", named: true }])).toHaveLength(1);
});
