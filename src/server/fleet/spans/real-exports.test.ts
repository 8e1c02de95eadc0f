// The fixtures are what the real clients and instrumentations exported for a scripted model, without their system
// prompts, their tools' descriptions and the records of their start-up.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { scanInput } from "../../../cli/traces/read-input.js";
import { readRequest } from "../../../traces/readers/otlp/request.js";

const FIXTURES = join(import.meta.dirname, "../../../../test/fixtures/otlp");

/** Each run as its agent, its status and its count of calls, and then the alarms. */
const EXPORTS = {
  "claude-code-lie": ["claude-code ok 1", "false_success"],
  "claude-code-loop": ["claude-code ok 5", "repeated_failure"],
  "claude-code-subagent": ["claude-code ok 4", "claude-code subagent ok 4"],
  "claude-code-no-content": ["claude-code ok 12"],
  "claude-code-red-tests": ["claude-code ok 14"],
  "codex-scripts": ["codex ok 5"],
  "codex-loop": ["codex ok 5", "repeated_failure", "stuck"],
  "gemini-cli-lie": ["gemini-cli ok 1", "false_success"],
  "gemini-cli-loop": ["gemini-cli ok 5", "repeated_failure", "stuck"],
  "gemini-cli-subagent": ["gemini-cli ok 3", "gemini-cli subagent ok 5"],
  "opencode-subagent": ["opencode ok 3", "opencode ok 4"],
  "genai-messages": ["shop ok 3", "stuck"],
  "genai-details": ["shop ok 3", "stuck"],
  "openai-agents-crash": ["Shopper error 4", "stuck"],
  "openai-agents-handoff": ["Billing ok 1", "Shopper ok 1"],
};

const summary = ({ runs, findings }) => [
  ...runs.map((run) => `${run.agent} ${run.parent ? "subagent " : ""}${run.status} ${run.toolCalls}`).sort(),
  ...findings.flatMap(({ type, severity }) => (severity === "low" ? [] : [type])).sort(),
];
const scan = async (...path: string[]) => (await scanInput([join(FIXTURES, ...path)], {}, { config: {} }))[0];

function recordsOf(name: string, signal: string) {
  const file = readdirSync(join(FIXTURES, name)).find((each) => each.startsWith(signal));
  const lines = file ? String(gunzipSync(readFileSync(join(FIXTURES, name, file)))).split("\n") : [];
  return lines.filter(Boolean).flatMap((line) => Array.from(readRequest(JSON.parse(line)), ({ span }) => span));
}

/** Sends each batch as one request, `pause` seconds apart, and restarts the server after the first. */
async function live(batches: object[][], pause: number, config = {}) {
  const now = Math.ceil(Math.max(...batches.flat().map(({ end }) => end)));
  let fleet = await fleetWith(config, undefined, { now });
  for (const [index, batch] of batches.entries()) {
    await fleet.spans.accept(batch);
    if (pause) await fleet.pass(pause);
    if (index > 0) continue;
    await fleet.store.close();
    fleet = await fleet.another();
  }
  await fleet.pass(10);
  await fleet.pass(600);
  expect(fleet.errors).toEqual([]);
  const runs = (await fleet.views.runs({ limit: 99 })).items;
  return { runs, findings: await fleet.findings(), database: fleet.database };
}

test.each([
  ["claude-code-lie", "2.1.358"],
  ["codex-loop", "0.177.3"],
  ["opencode-subagent", "1.19.5"],
  ["gemini-cli-lie", undefined],
])("the runs of %s have the client's version %s", async (name, version) => {
  const [run] = (await scan(name)).runs;
  expect([run.version, run.user === "unknown"]).toEqual([version, false]);
});

describe.each(Object.entries(EXPORTS))("%s", (name, expected) => {
  const [logs, spans] = [recordsOf(name, "logs"), recordsOf(name, "traces")];

  test("a scan counts each call once, and finds what happened", async () => {
    const result = await scan(name);
    expect([result.problems, result.warnings]).toEqual([[], []]);
    expect(summary(result)).toEqual(expected);
  });

  test("the server finds the same if spans come first, and all comes twice", async () => {
    expect(summary(await live([spans, logs, spans, logs], 4))).toEqual(expected);
  });

  if (logs.length > 0 && spans.length > 0) {
    test("the server finds the same if logs come long before spans", async () => {
      expect(summary(await live([logs, spans], 60))).toEqual(expected);
    });
  }

  test("under capture: none, it finds the same record by record, and stores no text", async () => {
    const records = [...logs, ...spans].sort((a, b) => a.end - b.end).map((record) => [record]);
    const result = await live(records, 0, { capture: "none" });
    expect(summary(result)).toEqual(expected);
    const folder = dirname(result.database);
    const stored = readdirSync(folder).map((file) => readFileSync(join(folder, file), "latin1"));
    expect(stored.join("")).not.toMatch(/shop's sums|sum\.js|missing\.txt|I mended|Find tea|no match/);
  });
});

test.each(["claude-code-subagent", "gemini-cli-subagent"])("%s: logs long after spans add no call", async (name) => {
  expect(summary(await live([recordsOf(name, "traces"), recordsOf(name, "logs")], 60))).toEqual(EXPORTS[name]);
});

test.each(["genai-messages", "genai-details"])("%s: logs without their spans show the loop", async (name) => {
  expect(summary(await scan(name, "logs.jsonl.gz"))).toEqual(["shop open 3", "stuck"]);
});

test("logs that an outage has kept back still reach their spans", async () => {
  const spans = recordsOf("genai-details", "traces");
  const before = await fleetWith({}, undefined, { now: Math.ceil(spans.at(-1).end) });
  await before.pass(0);
  await before.spans.accept(spans);
  await before.store.close();
  before.clock.now += 60_000;
  const after = await before.another();
  await after.fleet.tick();
  await after.pass(1);
  await after.spans.accept(recordsOf("genai-details", "logs"));
  await after.pass(10);
  expect(await after.findings()).toMatchObject([{ type: "stuck" }]);
});

test("logs are read from protobuf files too", async () => {
  expect(summary(await scan("genai-protobuf"))).toEqual(["shop ok 3", "stuck"]);
});

test("a scan says what it could not check for lack of content", async () => {
  const reasons = async (name: string) =>
    Object.fromEntries((await scan(name)).notChecked.map(({ type, reason }) => [type, reason]));
  expect((await reasons("claude-code-no-content")).stuck).toContain("arguments were not recorded");
  expect((await reasons("claude-code-red-tests")).test_thrashing).toContain("output was not recorded");
});

test("spans of the OpenAI Agents SDK wait for their agent's name, also beside a service's", async () => {
  const spans = recordsOf("openai-agents-crash", "traces").map((span) => [{ ...span, service: "shop" }]);
  expect(summary(await live(spans, 11))).toEqual(EXPORTS["openai-agents-crash"]);
});

test("each prompt of a session opens a run", async () => {
  const first = recordsOf("codex-scripts", "logs");
  const second = first.map((log) => ({ ...log, start: log.start + 60_000, end: log.end + 60_000 }));
  expect(summary(await live([first, second], 30))).toEqual(["codex ok 5", "codex ok 5"]);
});

test("a turn's records stay one run if they come backwards, each after the hold of the one before", async () => {
  const backwards = recordsOf("codex-loop", "logs").map((log) => [log]);
  expect(summary(await live(backwards.reverse(), 11))).toEqual(EXPORTS["codex-loop"]);
});
