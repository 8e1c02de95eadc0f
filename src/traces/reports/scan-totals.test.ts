import { expect, test } from "vitest";
import { scanEvents } from "../../../test/report-of.js";
import { renderTotals, renderWorthFixing } from "./scan-totals.js";
import { createTerminal } from "./terminal.js";

const terminal = createTerminal(false);
/** It costs one cent. */
const response = (model = "claude-haiku-4-5") => ({ type: "model_response", model, inputTokens: 10_000 });
const step = (command: string, output: string, exitCode = 0) => [
  response(),
  { type: "tool_call", tool: "bash", args: { command } },
  { type: "tool_result", output, exitCode },
];
const run = (id: string, ...steps: object[]) =>
  [{ type: "run_start" }, ...steps.flat(), { type: "run_end" }].map((event, second) => ({
    ...event,
    run: id,
    time: new Date(Date.UTC(2026, 2, 2, 9, 0, second)).toISOString(),
  }));
const thrice = (steps: object[]) => [steps, steps, steps];

test("two findings about the same calls each say what those wasted, and the totals count them once", () => {
  const scan = scanEvents({ "a.jsonl": run("r", ...thrice(step("./deploy", "error: no such target", 2))) });
  const waste = { calls: 3, seconds: 9, tokens: 30_000, costUsd: 0.03, costIsEstimate: true };
  expect(scan.findings.map((finding) => finding.waste)).toEqual([waste, waste]);
  expect(scan.incidents.map((incident) => incident.waste)).toEqual([waste]);
  expect(renderTotals(scan, terminal)).toContain("wasted    3 calls, 9s, 30,000 tokens, about $0.030");
});

test("the first of several same calls that worked is no waste", () => {
  const scan = scanEvents({ "a.jsonl": run("r", ...thrice(step("cat notes.txt", "Buy tea."))) });
  expect(scan.totals.waste).toMatchObject({ calls: 2, costUsd: 0.02 });
});

test("an unknown cost is absent, and a total with one says so", () => {
  const unknown = { "a.jsonl": run("a", response("our-model")) };
  expect(scanEvents(unknown).runs[0]).not.toHaveProperty("costUsd");
  expect(renderTotals(scanEvents(unknown), terminal)).toContain("10,000 tokens, cost unknown");
  const mixed = scanEvents({ ...unknown, "b.jsonl": run("b", response()) });
  expect(renderTotals(mixed, terminal)).toContain("about $0.010 (partly unknown)");
});

test("without any alarm, the command that fails in most sessions comes first", () => {
  const files = Object.fromEntries(
    ["a", "b", "c"].map((id, index) => [
      `${id}.jsonl`,
      run(
        id,
        step(`cd ${id} && git push origin ${id}`, "fatal: Authentication failed", 128),
        index > 0 ? step("terraform plan", "Error: No configuration files", 1) : step("cat x", "No such file", 1),
      ),
    ]),
  );
  const scan = scanEvents(files);
  expect(scan.incidents).toEqual([]);
  expect(scan.worthFixing.map(({ name }) => name)).toEqual(["git push", "terraform plan"]);
  expect(renderWorthFixing(scan, terminal)).toContain("1. git push failed 3 times in 3 sessions");
});

test("red tests are worth fixing only where they stayed red", () => {
  const [red, green] = [step("npm test", "Tests: 1 failed", 1), step("npm test", "Tests: 4 passed")];
  const worthFixing = (...steps: object[]) =>
    scanEvents({ "a.jsonl": run("a", ...steps), "b.jsonl": run("b", ...steps) }).worthFixing;
  expect(worthFixing(red, green)).toEqual([]);
  expect(worthFixing(green, red)).toMatchObject([{ name: "npm test", sessions: 2 }]);
});
