import { spawn } from "node:child_process";
import { once } from "node:events";
import { linkSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { EVERY_EVENT } from "../every-event.js";
import { call, end, start, times } from "../scenario.js";
import { VALID_TRACES } from "../valid-traces.js";
import { BIN, folderWith, telltale } from "./telltale.js";

const stuck = times(3, () => call("search", { q: "tea" }));
const eventsIn = (jsonl: string) => jsonl.trimEnd().split("\n").map(JSON.parse);

/** Converts a folder, and holds that a scan of the output says what a scan of the input says. */
function convertFaithfully(files: object, ...flags: string[]) {
  const cwd = folderWith(files);
  const { status, stdout } = telltale(["convert", ".", ...flags], { cwd });
  const outline = (scan) => {
    const { runs, findings, problems } = JSON.parse(scan.stdout);
    const sorted = (rows, ...keys) => rows.map((row) => JSON.stringify(keys.map((key) => row[key]))).sort();
    return {
      problems,
      runs: sorted(runs, "agent", "status", "toolCalls", "failedToolCalls", "tokens", "verdict"),
      findings: sorted(findings, "agent", "type", "severity", "steps", "count", "time"),
    };
  };
  const before = outline(telltale(["scan", ".", "--format", "json"], { cwd }));
  expect(status).toBe(0);
  expect(outline(telltale(["scan", "-", "--format", "json"], { input: stdout }))).toEqual(before);
  return { events: eventsIn(stdout), stdout, findings: before.findings };
}

test("every format becomes events that name their agent and run, and give the same findings", () => {
  const traces = Object.entries({ ...VALID_TRACES, every: EVERY_EVENT, bare: stuck });
  const { events, findings } = convertFaithfully(
    Object.fromEntries(traces.map(([name, all]) => [`${name}.jsonl`, all])),
  );
  expect(findings.length).toBeGreaterThan(5);
  expect(events.filter(({ agent, run }) => !agent || !run)).toEqual([]);
});

test("runs, parents, sessions and event ids that collide across files stay apart", () => {
  const file = (text: string) =>
    [
      start({ run: "r", session: "s" }),
      { type: "prompt", text },
      { type: "decision", action: "look" },
      [start({ run: "kid", parent: "r" }), stuck, end()],
      end({ run: "r" }),
    ]
      .flat(Number.POSITIVE_INFINITY)
      .map((event, index) => ({ agent: "shop", id: `e${index}`, ...event }));
  const taken = [start({ agent: "shop", run: "r~2" }), end()];
  const { events, findings } = convertFaithfully({
    "a.jsonl": file("Ask."),
    "b.jsonl": file("Buy."),
    "c.jsonl": taken,
  });
  expect(findings).toHaveLength(2);
  expect(events.filter(({ type }) => type === "run_start").map(({ run, parent }) => [run, parent])).toEqual([
    ["r", undefined],
    ["kid", "r"],
    ["r~2", undefined],
    ["kid~2", "r~2"],
    ["r~2~2", undefined],
  ]);
});

test("secrets are masked, and calls that differ only in one stay different", () => {
  const logins = times(3, (index) => call("login", { password: `opensesame${index}` }));
  const own = { type: "note", credentials: { user: "opensesame" } };
  const { stdout, findings } = convertFaithfully({ "a.jsonl": [start(), logins, own, end()] });
  expect(stdout).not.toContain("opensesame");
  expect(findings).toEqual([]);
});

test("payloads are cut only when asked", () => {
  const page = (index: number) => `${"head ".repeat(5000)}${index}${" tail".repeat(5000)}`;
  const files = { "a.jsonl": times(3, (index) => call("read", {}, page(index))) };
  expect(convertFaithfully(files).events[1].output).toBe(page(0));
  const { output } = convertFaithfully(files, "--max-payload", "200").events[1];
  expect(output).toMatch(/^.{84}\n.*cut\]\n.{84}$/);
  expect(output.length).toBeLessThanOrEqual(200);
});

test("an event keeps the verdict that it really got, and gains none from the replay", () => {
  const { events } = convertFaithfully({ "a.jsonl": [stuck, { type: "heartbeat", verdict: "stop" }] });
  expect(events.flatMap(({ verdict }) => verdict ?? [])).toEqual(["stop"]);
});

test("no input is overwritten, by name, within a folder or through a link", () => {
  const cwd = folderWith({ "in/a.jsonl": stuck });
  linkSync(join(cwd, "in/a.jsonl"), join(cwd, "twin.jsonl"));
  const before = readFileSync(join(cwd, "in/a.jsonl"), "utf8");
  for (const [input, output] of [
    ["in/a.jsonl", "./in/a.jsonl"],
    ["in", "in/a.jsonl"],
    ["in", "twin.jsonl"],
  ]) {
    const refused = telltale(["convert", input, "-o", output], { cwd });
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("would overwrite the input") });
  }
  expect(readFileSync(join(cwd, "in/a.jsonl"), "utf8")).toBe(before);
});

test("it writes what it could read, and leaves an earlier output alone if that is nothing", () => {
  const cwd = folderWith({ "a.jsonl": stuck });
  const convert = (...inputs: string[]) => {
    const result = telltale(["convert", ...inputs, "-o", "out.jsonl"], { cwd });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("no such file") });
    return eventsIn(readFileSync(join(cwd, "out.jsonl"), "utf8"));
  };
  expect(convert("a.jsonl", "missing.jsonl")).toHaveLength(6);
  expect(convert("missing.jsonl")).toHaveLength(6);
});

test.each([
  [["-o", "."], "cannot be written: it is a folder"],
  [["--max-payload", "lots"], "is no number"],
])("it refuses %j", (flags, message) => {
  const result = telltale(["convert", "a.jsonl", ...flags], { cwd: folderWith({ "a.jsonl": stuck }) });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("a pipe gets every event of a large trace, and may be closed early", async () => {
  const cwd = folderWith({ "a.jsonl": times(5000, (index) => call("read", { index }, "word ".repeat(100))) });
  const convert = () => spawn(process.execPath, [BIN, "convert", "a.jsonl"], { cwd });
  expect(eventsIn(await text(convert().stdout))).toHaveLength(10_000);

  const child = convert();
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await Promise.all([once(child, "exit"), text(child.stderr)])).toEqual([[0, null], ""]);
});
