import { expect, test } from "vitest";
import { scanEvents } from "../../../test/report-of.js";
import { renderEntries } from "./scan-entries.js";
import { createTerminal } from "./terminal.js";

const entries = (scan, byIncident = true) => renderEntries(scan, byIncident, createTerminal(false));

const failures = (run: string, output: string, args: object = { run }, tool = "query") =>
  [1, 2, 3].map(() => [
    { type: "tool_call", run, tool, args },
    { type: "tool_result", run, ok: false, output },
  ]);
const failedRun = (run: string, output: string, tool?: string) => [
  { type: "run_start", run, session: `s${Number(run.slice(1)) % 7}` },
  { type: "model_response", run, inputTokens: 50 },
  failures(run, output, undefined, tool),
  { type: "run_end", run },
];
const outage = Array.from({ length: 200 }, (_, index) =>
  failedRun(`r${index}`, `connect ECONNREFUSED 10.0.0.${index}`),
);

test("an outage of 200 runs is one incident, and one entry of a few lines", () => {
  const scan = scanEvents({ "shop.jsonl": outage });
  expect(scan.incidents).toMatchObject([{ runs: 200, sessions: 7, tokens: 10_000, alarms: scan.findings.length }]);
  const [entry, ...others] = entries(scan);
  expect(others).toEqual([]);
  expect(entry.split("\n")).toEqual([
    "shop  medium  query fails: connect ECONNREFUSED …",
    "  detectors repeated_failure, stuck, tool_error_rate",
    "  affected  200 runs · 7 sessions · 10,000 tokens",
    "  wasted    600 calls, 10,000 tokens, cost unknown",
    expect.stringMatching(/^ {2}example {3}shop.jsonl:6 \(run r0\) `query .* failed 3 times/),
    expect.stringContaining("shop.jsonl:15 (run r1)"),
    expect.stringContaining("shop.jsonl:24 (run r2)"),
    expect.stringMatching(/^ {2}advice {4}Fix the cause/),
    `  more      --findings lists all ${scan.findings.length} alarms`,
  ]);
  expect(entries(scan, false).length).toBeGreaterThanOrEqual(200);
});

test("an incident of one run starts with its place, and names its other episodes", () => {
  const episodes = [1, 2].map((page) =>
    [1, 2, 3].map(() => [
      { type: "tool_call", run: "r", tool: "search", args: { page } },
      { type: "tool_result", run: "r", output: `nothing on page ${page}` },
    ]),
  );
  const [entry, ...others] = entries(scanEvents({ "a.jsonl": episodes }));
  expect(others).toEqual([]);
  expect(entry).toMatch(/^a.jsonl:6 {2}medium {2}stuck\n.*\n {2}also {6}a.jsonl:12 \(run r\) /s);
});

test("a cause that comes back after the engine has forgotten it is still one incident", () => {
  const clean = (name: string) => [1, 2, 3, 4].map((index) => ({ type: "run_end", run: `${name}-${index}` }));
  const tools = ["query", ...Array.from({ length: 40 }, (_, index) => `tool${index}`), "query"];
  const script = tools.map((tool, index) => [failedRun(`r${index}`, "access denied", tool), clean(`c${index}`)]);
  const config = { detectors: { tool_error_rate: { enabled: false } } };
  const { incidents } = scanEvents({ "a.jsonl": script }, { config });
  expect(incidents).toHaveLength(41);
  expect(incidents[0]).toMatchObject({ tool: "query", runs: 2, alarms: 4, tokens: 100, relapses: 1 });
});

test("errors that are all different, and do not end, make a bounded number of entries", () => {
  const word = (index: number) => String(index).replace(/\d/g, (digit) => "abcdefghij"[digit]);
  const script = Array.from({ length: 100 }, (_, index) => failures(`r${index}`, `the ${word(index)} is broken`));
  const scan = scanEvents({ "a.jsonl": script });
  // Ten causes, the further ones, and the rate that none of them explains.
  expect(entries(scan)).toHaveLength(12);
  expect(scan.incidents.find(({ title }) => title.startsWith("Further causes"))).toMatchObject({ runs: 90 });
});

test("a title is text, whatever the agent wrote", () => {
  const script = ["r1", "r2"].map((run) => failedRun(run, "denied \u202e\u0007here", "a\u001b[2Jb"));
  expect(
    entries(scanEvents({ "a.jsonl": script }))
      .join("")
      .replaceAll("\n", ""),
  ).not.toMatch(/[\p{Cc}\u202e]/u);
});
