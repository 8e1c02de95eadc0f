import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RELATED_FILES } from "../related-files.js";
import { stuckRun } from "../serve.js";
import { folderWith, telltale } from "./telltale.js";

const PADDING = `${JSON.stringify({ type: "file-history-snapshot", snapshot: "x".repeat(100_000) })}\n`;
const TASK_OF_PADDING = PADDING.repeat(50);
const lines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const withoutProgress = (text: string) => text.replace(/^Reading: .*\n/gm, "");

/** Notes in a file each thread that starts. */
const THREAD_COUNTER = 'process.on("worker", () => require("node:fs").appendFileSync("threads", "+"));';

function scan(cwd: string, ...flags: string[]) {
  const { status, stdout, stderr } = telltale(["scan", "traces", ...flags], {
    cwd,
    env: { NODE_OPTIONS: "--require ./count.cjs" },
  });
  return { status, stdout, stderr: withoutProgress(stderr) };
}

function folderOf(traces: object) {
  const files = Object.entries(traces).map(([path, content]) => [join("traces", path), content]);
  const cwd = folderWith({ ...Object.fromEntries(files), "count.cjs": THREAD_COUNTER, threads: "" });
  return { cwd, threadsStarted: () => readFileSync(join(cwd, "threads"), "utf8").length };
}

test("a large input gives the same bytes on one thread and on three", () => {
  // The padding lies between the two files of each pair, and makes every folder a task.
  const traces = {};
  for (const [index, pair] of Object.values(RELATED_FILES).entries()) {
    for (const [side, [path, records]] of Object.entries(pair).entries()) {
      traces[`${side}-${index}/${path}`] = records;
      traces[`${side}-${index}/run.jsonl`] = `${lines(stuckRun("orders", "r1"))}{"type":"tool_call"}\n{"type":"tool_`;
      traces[`${side}-${index}/zz.jsonl`] = TASK_OF_PADDING;
    }
  }
  const { cwd, threadsStarted } = folderOf(traces);
  for (const format of ["text", "sarif", "json"]) {
    const onOne = scan(cwd, "--format", format, "--threads", "1");
    expect(scan(cwd, "--format", format, "--threads", "3")).toEqual(onOne);
    if (format !== "json") continue;
    const { runs, findings, problems, warnings } = JSON.parse(onOne.stdout);
    expect(runs.filter(({ parent }) => parent)).toHaveLength(3);
    const stuck = findings.filter(({ type }) => type === "stuck");
    for (const list of [stuck, problems, warnings]) expect(list).toHaveLength(14);
  }
  expect(threadsStarted()).toBe(9);
}, 180_000);

test("a small input starts no thread", () => {
  const { cwd, threadsStarted } = folderOf({ "a.jsonl": stuckRun("orders", "r1"), "b.jsonl": TASK_OF_PADDING });
  expect(scan(cwd, "--threads", "3").status).toBe(1);
  expect(threadsStarted()).toBe(0);
});

test.each(["0", "1.5", "all"])("--threads %s is refused", (count) => {
  const refusal = { status: 2, stderr: expect.stringContaining("give a whole number from 1") };
  expect(telltale(["scan", ".", "--threads", count])).toMatchObject(refusal);
});
