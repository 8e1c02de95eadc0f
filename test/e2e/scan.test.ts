import { spawnSync } from "node:child_process";
import { join, sep } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { jsonLines } from "../read-trace.js";
import { call, end, start, times } from "../scenario.js";
import { BIN, folderWith, ROOT, telltale } from "./telltale.js";

const search = call("search", { q: "tea" }, ["green"]);
const stuckRun = [start({ agent: "shop", run: "r1" }), search, search, search, end({ reply: "There is green tea." })];
const healthyRun = [start({ agent: "shop", run: "r2" }), search, end({ reply: "There is green tea." })];
const lines = (script: unknown[]) => jsonLines(script.flat(9));
const at = (minute: number) => `2026-03-02T09:${String(minute).padStart(2, "0")}:00Z`;

function scan(files: Parameters<typeof folderWith>[0], ...args: string[]) {
  return telltale(["scan", ...args], { cwd: folderWith(files) });
}

function scanJson(files: Parameters<typeof folderWith>[0], ...args: string[]) {
  const { status, stdout } = scan(files, ...(args.length > 0 ? args : ["."]), "--format", "json");
  return { status, ...JSON.parse(stdout) };
}

test("--skipped lists a folder's other files, and one with unread calls is a problem", () => {
  const files = { "a.jsonl": stuckRun, "chat.json": '[{"from":"human","value":"Hi"}]', "notes.md": "Notes" };
  const { stdout } = scan(files, ".", "--skipped");
  expect(stdout).toMatch(/chat\.json +skipped +it seems to be a ShareGPT conversation.*\n.*notes\.md +skipped/);
  const { status, problems } = scanJson({ ...files, "log.jsonl": '{"n":1}\n{"tool":"ls","args":{}}\n' });
  expect([status, problems]).toMatchObject([2, [{ line: 2, message: expect.stringContaining("keys: tool, args") }]]);
});

describe("the result", () => {
  test("has the same findings for a file in Windows-1252 as in UTF-8", () => {
    const order = call("search", { q: "thé à l'orange" }, ["épuisé"]);
    const text = lines([start({ agent: "shop", run: "r1" }), order, order, order, end({ reply: "Désolé, épuisé." })]);
    const found = (encoding) =>
      scanJson({ "a.jsonl": Buffer.from(text, encoding) }).findings.map(({ type, line, severity }) => [
        type,
        line,
        severity,
      ]);
    expect(found("utf8")).toEqual([["stuck", 7, "medium"]]);
    expect(found("latin1")).toEqual(found("utf8"));
  });

  test("has the documented JSON shape", () => {
    expect(scanJson({ "a.jsonl": stuckRun }, "a.jsonl")).toMatchObject({
      status: 1,
      runs: [
        {
          source: "a.jsonl",
          agent: "shop",
          run: "r1",
          status: "ok",
          toolCalls: 3,
          failedToolCalls: 0,
          verdict: "nudge",
        },
      ],
      findings: [{ source: "a.jsonl", line: 7, type: "stuck", severity: "medium", agent: "shop", run: "r1", step: 7 }],
      stats: { total: 1, bySeverity: { high: 0, medium: 1, low: 0 }, byType: { stuck: { count: 1 } } },
      scorecards: [
        { agentId: "shop", status: "degraded", warnings: [{ name: "stuck" }], progress: { toolErrorRate: 0 } },
      ],
      warnings: [],
      problems: [],
    });
  });

  test("reads worst first, with the place, the advice and a summary", () => {
    const { stdout, status } = telltale(["scan", "examples/traces"], { cwd: ROOT });
    const heads = stdout.split("\n").filter((line) => line.startsWith("examples"));
    expect(heads).toEqual([
      `${join("examples", "traces", "false-success.jsonl")}:8  high  false_success`,
      `${join("examples", "traces", "support-chat.json")}:7  medium  repeated_failure, stuck`,
    ]);
    expect(stdout).toContain("Do not trust this reply.");
    expect(stdout).toContain("3 alarms (1 high, 2 medium) on 2 of 3 runs in 3 files.");
    expect(status).toBe(1);
  });

  test("shows low findings only with --all, and fails on them only when asked", () => {
    const files = { "a.jsonl": [call("edit", { path: "a.ts" }), end()] };
    expect(scan(files, ".")).toMatchObject({ status: 0, stdout: expect.stringContaining("1 low finding hidden") });
    expect(scan(files, ".", "--all")).toMatchObject({ status: 0, stdout: expect.stringContaining("low  unverified") });
    expect(scan(files, ".", "--fail-on", "low").status).toBe(1);
  });

  test.each(["high", "never"])("passes with --fail-on %s", (level) => {
    expect(scan({ "a.jsonl": stuckRun }, ".", "--fail-on", level).status).toBe(0);
  });

  test("names what it could not check", () => {
    const files = { "a.jsonl": times(3, () => call("search", undefined)) };
    expect(scanJson(files).notChecked).toContainEqual({
      type: "stuck",
      runs: 1,
      reason: expect.stringContaining("arguments"),
    });
    expect(scan(files, ".").stdout).toMatch(/^Not checked: stuck, loop.*arguments were not recorded/m);
  });

  test("shows every agent's scores and gauges with --scores", () => {
    expect(scan({ "a.jsonl": healthyRun }, ".", "--scores").stdout).toMatch(/red streak.*\n {2}shop +healthy +1\.00/);
  });

  test("is not thinned by the cooldown", () => {
    const runs = times(5, (n) => end({ run: `r${n}`, reply: "", time: at(n) }));
    expect(scanJson({ "a.jsonl": runs }).findings.map(({ run }) => run)).toEqual(["r2", "r3", "r4"]);
  });
});

describe("the terminal", () => {
  const hostile = "a\u001b]0;title\u0007b\u001b[2J\u009b31m\r\u0008\u202e\u007f";
  const files = {
    "x\u001b[1m.jsonl": `${lines([start({ agent: hostile, run: hostile }), times(3, () => call(hostile, hostile, `Error: ${hostile}`))])}{${hostile}\n{}\n`,
  };

  test.each(["text", "json"])("gets no control character from a trace as %s", (format) => {
    const { stdout, stderr } = scan(files, ".", "--format", format, "--scores");
    expect(stdout).toContain("stuck");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  });

  test("gets colour only when it is one, or when that is forced", () => {
    const cwd = folderWith({ "a.jsonl": stuckRun });
    expect(telltale(["scan", "."], { cwd, env: { CI: "true" } }).stdout).not.toContain("\u001b");
    expect(telltale(["scan", "."], { cwd, env: { FORCE_COLOR: "1" } }).stdout).toContain("\u001b[33m");
    expect(telltale(["scan", "."], { cwd, env: { FORCE_COLOR: "1", NO_COLOR: "1" } }).stdout).not.toContain("\u001b");
  });

  test("never shows a secret", () => {
    const key = `sk-${"Ab3".repeat(10)}`;
    const leaky = {
      "a.jsonl": times(3, () => call("fetch", { apiKey: "hunter2", url: `https://x.test/?k=${key}` }, `Error: ${key}`)),
    };
    const { stdout } = scan(leaky, ".", "--format", "json");
    expect(stdout).toContain("[masked]");
    expect(stdout).not.toMatch(new RegExp(`hunter2|${key}`));
  });

  test.skipIf(process.platform === "win32")("may stop reading without an error", () => {
    const cwd = folderWith({ "a.jsonl": times(3000, (n) => [start({ run: `r${n}` }), search, search, search, end()]) });
    const { stderr } = spawnSync("sh", ["-c", '"$0" "$1" scan . | head -1', process.execPath, BIN], {
      cwd,
      encoding: "utf8",
    });
    expect(stderr).not.toMatch(/error|EPIPE/i);
  });
});

describe("agents and runs", () => {
  const blank = (minute: number) => [end({ run: "r1", reply: "", time: at(minute) })];
  const files = { "a/log.jsonl": blank(3), "b/log.jsonl": blank(1), "c.jsonl": blank(2) };

  test("a trace that names no agent is an agent of its own", () => {
    const { runs, findings } = scanJson(files);
    expect(new Set(runs.map(({ agent }) => agent)).size).toBe(3);
    expect(findings).toEqual([]);
  });

  test("--agent joins them, and their runs are judged in order of time", () => {
    expect(scanJson(files, ".", "--agent", "bot").findings).toMatchObject([
      { type: "empty_response", agent: "bot", source: expect.stringContaining(join("a", "log.jsonl")), line: 1 },
    ]);
  });

  test("one run id in two files is two runs", () => {
    const half = [start({ agent: "shop", run: "r1" }), search, search];
    expect(scanJson({ "a.jsonl": half, "b.jsonl": half })).toMatchObject({
      findings: [],
      runs: [{ status: "open" }, { status: "open" }],
    });
  });

  test("a pause is not applied", () => {
    const paused = { "a.jsonl": [stuckRun, healthyRun], "telltale.yaml": "health:\n  onAnomaly: pause\n" };
    expect(scanJson(paused, "a.jsonl").runs.map(({ verdict }) => verdict)).toEqual(["nudge", "allow"]);
  });

  test("a day's budget spans files", () => {
    const spend = (minute: number) => [
      { type: "model_response", agent: "bot", inputTokens: 60, time: at(minute) },
      end(),
    ];
    const budgeted = {
      "a.jsonl": spend(2),
      "b.jsonl": spend(1),
      "telltale.json": { budget: { maxTokensPerDay: 100 } },
    };
    expect(scanJson(budgeted).runs.map(({ verdict }) => verdict)).toEqual(["stop", "allow"]);
  });

  test("a long run's findings still know their line", () => {
    const script = [
      times(400, (n) => call("get", { n })),
      times(31, (n) => call("get", { n }, `Error: no ${n + 100}`)),
    ];
    expect(scanJson({ "a.jsonl": script }).findings).toMatchObject([{ type: "tool_error_rate", line: 862, step: 862 }]);
  });
});

describe("time", () => {
  const files = {
    "a.jsonl": [start({ agent: "bot", time: at(0) }), { type: "tool_call", tool: "browse", time: at(1) }],
  };

  test("an old file that ends mid-run is no alarm, except at --now", () => {
    expect(scanJson(files)).toMatchObject({
      status: 0,
      notChecked: expect.arrayContaining([expect.objectContaining({ type: "stalled" })]),
    });
    expect(scanJson(files, ".", "--now", at(30)).findings).toMatchObject([{ type: "stalled", line: 2 }]);
  });

  test("an agent that is expected and has no trace has missed its run", () => {
    const expecting = { ...files, "telltale.yaml": "agents:\n  nightly:\n    expect_every: 5m\n" };
    expect(scanJson(expecting, "a.jsonl", "--now", at(10)).findings).toMatchObject([
      { type: "missed_run", agent: "nightly", source: "telltale.yaml" },
    ]);
  });

  test("--since leaves out older runs, and says so when none is left", () => {
    const run = (id: string, daysAgo: number) => end({ run: id, time: Date.now() - daysAgo * 86_400_000 });
    const aged = { "a.jsonl": [run("old", 9), run("new", 2)] };
    expect(scanJson(aged, ".", "--since", "7d").runs).toMatchObject([{ run: "new" }]);
    expect(scan(aged, ".", "--since", "1d")).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("widen --since"),
    });
  });
});

describe("input", () => {
  test("may come gzipped on standard input", () => {
    expect(telltale(["scan", "-"], { input: gzipSync(lines(stuckRun)) })).toMatchObject({ status: 1, stderr: "" });
  });

  test("with a broken line is reported with file and line, and the rest is still read", () => {
    const files = { "a.jsonl": `${lines(healthyRun)}{"type": oops}\n${lines(stuckRun)}` };
    expect(scanJson(files)).toMatchObject({
      status: 2,
      problems: [{ source: `.${sep}a.jsonl`, line: 5 }],
      findings: [{ type: "stuck" }],
    });
    expect(scan(files, "a.jsonl").stdout).toMatch(/^a\.jsonl:5 {2}problem/m);
  });

  test("with a cut-off last line is only a warning", () => {
    expect(scanJson({ "a.jsonl": `${lines(healthyRun)}{"type": "run_st` })).toMatchObject({
      status: 0,
      warnings: [{ line: 5 }],
    });
  });

  test("may have other files beside it", () => {
    const { status, stdout } = scan(
      { "a.jsonl": healthyRun, "README.md": "# Notes", "package.json": { name: "x" } },
      ".",
    );
    expect([status, stdout]).toEqual([0, expect.stringContaining("Skipped 2 files")]);
  });

  test.each([
    [["."], "no traces found among 1 file"],
    [["gone.jsonl"], "no such file"],
    [["README.md"], "problem"],
  ])("%j is no clean bill of health", (args, message) => {
    const { status, stdout } = scan({ "README.md": "# Notes" }, ...args);
    expect([status, stdout]).toEqual([2, expect.stringContaining(message)]);
    expect(stdout).not.toContain("No alarms");
  });

  test("is looked for in the coding agents' folders when no path is given", () => {
    const said = { sessionId: "s1", cwd: "/home/dev/shop", timestamp: new Date().toISOString() };
    const home = folderWith({
      ".claude/projects/shop/s1.jsonl": [
        { ...said, type: "user", uuid: "u1", parentUuid: null, message: { role: "user", content: "Hello" } },
        {
          ...said,
          type: "assistant",
          uuid: "u2",
          parentUuid: "u1",
          message: { id: "m1", role: "assistant", content: [{ type: "text", text: "Hi" }] },
        },
      ],
    });
    const { stdout, stderr } = telltale(["scan", "--format", "json"], { env: { HOME: home, USERPROFILE: home } });
    expect(JSON.parse(stdout).runs).toMatchObject([{ agent: "claude-code/shop" }]);
    expect(stderr).toContain(`${join(home, ".claude", "projects")}\n`);
    expect(stderr).toContain(`${join(home, ".codex", "sessions")} (not there)`);
    expect(telltale(["scan"])).toMatchObject({ status: 2, stdout: expect.stringContaining("name a file or a folder") });
  });
});

test.each([
  [["--format", "xml"], "text, json"],
  [["--from", "csv"], "openai-chat"],
  [["--now", "soon"], "--now soon is no time"],
  [["--since", "7"], "such as 7d"],
  [["--fial-on", "low"], "--fail-on"],
  [["--config", "gone.yaml"], "gone.yaml: cannot be read"],
  [["--config", "bad.yaml"], /bad\.yaml:2: health\.stuck_treshold .*"stuckThreshold"/],
])("wrong usage %j is one clear message and exit 2", (args, message) => {
  const { status, stdout, stderr } = scan(
    { "a.jsonl": healthyRun, "bad.yaml": "health:\n  stuck_treshold: 3\n" },
    "a.jsonl",
    ...args,
  );
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
