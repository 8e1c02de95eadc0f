import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { serve, stuckRun } from "../serve.js";
import { versionedRuns } from "../versioned-runs.js";
import { BIN, folderWith, telltale } from "./telltale.js";

const [start, ...rest] = stuckRun("shop", "stuck");
const EVENTS = [
  ...versionedRuns("1", 25),
  ...versionedRuns("2", 25, () => ({ fails: true })),
  ...[{ ...start, version: "3", tags: { plan: "pro" } }, ...rest],
];

test("scan and compare take only the runs of a slice", () => {
  const cwd = folderWith({ "runs.jsonl": EVENTS });
  const run = (line: string) => telltale(line.split(" "), { cwd });
  const clean = run("scan runs.jsonl --version 1 --format json");
  expect([clean.status, JSON.parse(clean.stdout).runs.length]).toEqual([0, 25]);
  expect(run("scan runs.jsonl --tag plan=pro")).toMatchObject({ status: 1, stdout: expect.stringContaining("stuck") });
  expect(run("compare runs.jsonl runs.jsonl --before-version 1 --after-version 2")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("25 runs before, 25 after"),
  });
  for (const [line, cause] of [
    ["scan runs.jsonl --version 9", 'none of its 51 runs has version "9"'],
    ["scan runs.jsonl --tag plan=", "It must be a tag such as plan=pro"],
    ["scan runs.jsonl --user ", "It is empty."],
    ["compare runs.jsonl runs.jsonl --environment prod", 'no run in it has environment "prod"'],
  ]) {
    const { status, stdout, stderr } = run(line);
    expect([status, stdout + stderr]).toEqual([2, expect.stringContaining(cause)]);
  }
});

test("the commands that ask a server take the same filters", async () => {
  const { url, request } = await serve();
  await request("POST", "/api/v1/events", EVENTS);
  const ask = async (line: string) => {
    const args = [BIN, ...line.split(" "), "--url", url];
    return (await promisify(execFile)(process.execPath, args, { env: { HOME: folderWith() } })).stdout;
  };
  expect(await ask("runs shop --version 2 --limit 2")).toMatch(/2-23.*\n.*2-24.*The latest 2 runs with version "2"/s);
  expect(await ask("anomalies --tag plan=pro")).toMatch(/stuck.*1 anomaly in 1 incident/s);
  expect(await ask("incidents --version 1")).toBe("No unresolved incidents.\n");
  expect(await ask("incidents --version 3")).toContain("1 unresolved incident.");
});
