import { describe, expect, test } from "vitest";
import { call, end, start, times } from "../../../test/scenario.js";
import { parseConfigText } from "../../core/config/config-text.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { parseEvent } from "../../core/events/parse-event.js";
import { renderSuggestedConfig } from "../reports/backtest-config.js";
import { Scanner } from "../scan/scanner.js";
import { withHeadroom } from "./budgets.js";
import { suggest } from "./suggest.js";
import { Traces } from "./traces.js";

const load = (text: string) =>
  parseConfigText(text, "config", BUILT_IN_DETECTORS, { HOOK: "https://example.com/secret" });
const runOf = (...steps) => [start(), steps, end()];
const quiet = (count: number) => times(count, () => runOf(call("search", { q: "tea" })));
const repeat = (count: number) => runOf(times(count, () => call("search", { q: "tea" })));
const rounds = (count: number) => times(count, () => [call("search", { q: "a" }), call("search", { q: "b" })]);

/** Each script is a file. The suggestion's text must load as the config that was judged. */
function suggested(files, { base = "", rate = 0.01, agent = undefined } = {}) {
  const judge = (config) => {
    const scanner = new Scanner({ config, agent });
    for (const [index, script] of files.entries()) {
      const file = scanner.open({ path: `t${index}`, name: `t${index}` }, {});
      for (const event of script.flat(Number.POSITIVE_INFINITY)) file.event(parseEvent(event).event, {});
      file.close();
    }
    return scanner.finish({});
  };
  const result = judge(load(base));
  const { suggestion, config } = suggest(new Traces(result.runs), { config: load(base), result }, rate, judge);
  const yaml = renderSuggestedConfig(suggestion, base);
  expect(load(yaml)).toEqual(config);
  const loosened = suggestion.changes.filter(({ was }) => was !== undefined).map(({ key, value }) => [key, value]);
  return { ...suggestion, config, yaml, prose: yaml.replace(/\n *#/g, ""), loosened: Object.fromEntries(loosened) };
}

describe("finds the tightest value that clears", () => {
  const failing = (q: number) => call("search", { q }, "Error: no", { ok: false });
  const red = (index: number) => [call("edit", { index }), { type: "check", kind: "test", exitCode: 1, failures: 2 }];
  test.each([
    [
      "stuck, and no_progress after it",
      repeat(5),
      { "health.stuckThreshold": 6, "detectors.no_progress.minRepeats": 5 },
    ],
    ["one half of repeated_failure", runOf(times(4, failing)), { "detectors.repeated_failure.differentCalls": 5 }],
    ["the other half", runOf(failing(1), failing(1)), { "detectors.repeated_failure.sameCallFailures": 3 }],
    ["loop", runOf(rounds(2)), { "health.loopMinRepeats": 3 }],
    [
      "duplicate_action",
      runOf(times(3, (index) => [call("send_email", { to: "a" }, `receipt ${index}`), call("search", { index })])),
      { "detectors.duplicate_action.minCount": 4 },
    ],
    [
      "text_loop",
      runOf(
        times(9, () => ({
          type: "model_response",
          text: "Let me think about which of these files I should open next.",
        })),
      ),
      { "detectors.text_loop.minRepeats": 10 },
    ],
    ["test_thrashing", runOf(times(6, red)), { "detectors.test_thrashing.maxRedRuns": 7 }],
    [
      "retrieval_mismatch",
      runOf({ type: "retrieval", source: "kb", score: 0.577 }),
      { "detectors.retrieval_mismatch.minScore": 0.57 },
    ],
    ["empty_response", times(4, () => [start(), end({ reply: "OK" })]), { "health.emptyThreshold": 5 }],
    [
      "high_error_rate",
      times(10, (index) => [start(), end({ status: index < 6 ? "error" : "ok" })]),
      { "health.errorRateThreshold": 0.65 },
    ],
    [
      "tool_error_rate",
      runOf(times(20, (q) => call("search", { q }, `answer ${q}`, { ok: q % 2 === 1 || q > 17 }))),
      { "detectors.tool_error_rate.threshold": 0.45 },
    ],
  ])("%s", (_name, script, loosened) => {
    const suggestion = suggested([script]);
    expect(suggestion.loosened).toEqual(loosened);
    expect(suggestion.good.after).toBe(0);
  });
});

test("widens the loop's window with its rounds, and warns of a value that is nearly off", () => {
  const { loosened, prose } = suggested([runOf(rounds(12))], {
    base: "agents: { other: { health: { loopWindow: 8 } } }",
  });
  expect(loosened).toMatchObject({ "health.loopMinRepeats": 13, "health.loopWindow": 26 });
  expect(prose).toContain("all but switches loop off");
});

test("changes no threshold for quiet runs, and says how many would show the rate", () => {
  const few = suggested(quiet(20));
  expect(few).toMatchObject({ verdict: "tooFew", tracesNeeded: 299 });
  expect(few.loosened).toEqual({});
  expect(few.prose).toMatch(/Too few runs to tell.*13\.9%.*299 good traces/);
  expect(suggested(quiet(299)).verdict).toBe("shown");
});

test("leaves the alarms that the rate allows, and clears the cheapest", () => {
  const files = [...quiet(94), ...times(5, () => repeat(3)), repeat(30)];
  expect(suggested(files, { rate: 0.2 }).changes.map(({ key }) => key)).toEqual(["budget.maxToolCallsPerRun"]);
  const strict = suggested(files, { rate: 0.07 });
  expect(strict.loosened).toEqual({ "health.stuckThreshold": 4 });
  expect(strict).toMatchObject({ verdict: "shown", fitted: 1, good: { total: 100, before: 6, after: 1 } });
});

test("a trace that decided a value is no evidence for it", () => {
  expect(suggested([...quiet(298), repeat(3)])).toMatchObject({
    verdict: "tooFew",
    good: { after: 0 },
    tracesNeeded: 473,
  });
});

test("names the alarms that no threshold removes, and loosens nothing in vain", () => {
  const cutOff = [...repeat(3).slice(0, 2), { type: "model_response", finishReason: "length" }, end()];
  const zeroScore = runOf({ type: "retrieval", source: "kb", score: 0 });
  const { verdict, unremovable, config, prose } = suggested([cutOff, zeroScore, ...quiet(3)]);
  expect(verdict).toBe("missed");
  expect(unremovable.map(({ type }) => type)).toEqual(["truncated", "retrieval_mismatch"]);
  expect(Object.keys(config)).toEqual(["budget"]);
  expect(prose).toMatch(/NOT met.*No threshold removes the truncated alarm on 1 good trace \(t0/);
});

test("never suggests a value tighter than the default", () => {
  const weak = runOf({ type: "retrieval", source: "kb", score: 0.85 });
  const { loosened } = suggested([weak], { base: "detectors: { retrieval_mismatch: { minScore: 0.9 } }" });
  expect(loosened).toEqual({ "detectors.retrieval_mismatch.minScore": 0.7 });
});

test("budgets count children toward their root, and pass over failed runs", () => {
  const spend = (run: string, inputTokens: number) => ({ type: "model_response", run, inputTokens, costUsd: 0.1 });
  const family = [
    start({ run: "p" }),
    start({ run: "c", parent: "p" }),
    spend("c", 700),
    end({ run: "c" }),
    spend("p", 555),
    end({ run: "p" }),
  ];
  const { config, notes } = suggested([family, [spend("f", 9e6), end({ run: "f", status: "error" })]]);
  expect(config.budget).toEqual({ maxTokensPerRun: 2600, maxCostPerRun: 0.4 });
  expect(notes).toEqual([expect.stringContaining("maxToolCallsPerRun")]);
  expect([1, 7, 165, 0.0031].map(withHeadroom)).toEqual([2, 14, 330, 0.0062]);
});

test("keeps a budget that holds, and raises one that does not", () => {
  const files = [runOf(times(6, (q) => call("search", { q })))];
  const budgetFrom = (limit: number) =>
    suggested(files, { base: `budget: { maxToolCallsPerRun: ${limit} }` }).config.budget;
  expect([7, 500, 4, 0].map(budgetFrom)).toEqual(
    [7, 500, 12, 12].map((maxToolCallsPerRun) => ({ maxToolCallsPerRun })),
  );
});

describe("the given config", () => {
  test("keeps its comments, spellings and variables", () => {
    const base = `# Ours.\nhealth:\n  stuck_threshold: 2 # strict\n  escalation:\n    webhookUrl: \${HOOK}\n  cooldown: 10m\n`;
    const { yaml } = suggested([repeat(3)], { base });
    for (const kept of ["# Ours.", "stuck_threshold: 4 # strict", `\${HOOK}`, "cooldown: 10m"])
      expect(yaml).toContain(kept);
    expect(yaml).not.toContain("secret");
  });

  test("is changed in the agent's block where that sets the value, and not through an alias", () => {
    const base = "agents:\n  a.b: &strict\n    health: { stuckThreshold: 2 }\n  other:\n    <<: *strict\n";
    const { config } = suggested([repeat(3)], { base, agent: "a.b" });
    expect(config.agents).toEqual({
      "a.b": { health: { stuckThreshold: 4 } },
      other: { health: { stuckThreshold: 2 } },
    });
    expect(config.health).toBeUndefined();
  });

  test.each([
    '{"health": {"cooldown": 5}, "guard": {}}',
    "health:\n",
    "# nothing yet\n",
    "---\npreset: classic\n...\n",
    "~",
  ])("may be %j", (base) =>
    expect(suggested([repeat(3)], { base }).config).toMatchObject({ ...load(base), health: { stuckThreshold: 4 } }),
  );

  test("may be an earlier suggestion, which then stays as it is", () => {
    const first = suggested([repeat(3)]);
    const second = suggested([repeat(3)], { base: first.yaml });
    expect(second.config).toEqual(first.config);
    expect(second.yaml.match(/Suggested by/g)).toHaveLength(1);
  });
});

test("a run's name cannot leave its comment", () => {
  const { config } = suggested([[start({ run: "x\nhealth: {enabled: false}\u2028" }), repeat(3).slice(1)]]);
  expect(config.health).toEqual({ stuckThreshold: 4 });
});
