import { expect, test } from "vitest";
import { call, detectorTable, end, play, start, times, wait } from "../../../test/scenario.js";

const calls = (count) => times(count, (n) => call("read", { n }));
const spends = (fields) => ({ type: "model_response", ...fields });
const budget = (limits) => ({ budget: limits });
const run = (...script) => [start(), script, end()];
const below = (parent, id, ...script) => [start({ run: id, parent }), script, end()];
const daily = budget({ maxToolCallsPerDay: 3 });
const HOUR = 3600;

detectorTable("budget_exceeded", {
  fires: [
    {
      name: "once, from the call over the limit",
      config: budget({ maxToolCallsPerRun: 2 }),
      script: calls(4),
      findings: [{ severity: "high", step: 5, evidence: { budget: "maxToolCallsPerRun", limit: 2, used: 4 } }],
    },
    {
      name: "on input and output tokens together",
      config: budget({ maxTokensPerRun: 100 }),
      script: [spends({ inputTokens: 60, outputTokens: 41 })],
      findings: [{ evidence: { budget: "maxTokensPerRun", used: 101 } }],
    },
    {
      name: "on cost",
      config: budget({ maxCostPerRun: 0.5 }),
      script: times(2, () => spends({ costUsd: 0.3 })),
      findings: [{ description: "The run used $0.60, over the budget of $0.50." }],
    },
    {
      name: "on an estimate, where the response states no cost",
      config: budget({ maxCostPerRun: 0.01 }),
      script: [spends({ model: "claude-haiku-4-5", inputTokens: 5e6, outputTokens: 1e6 })],
      findings: [{ description: "The run used an estimated $10.00, over the budget of $0.01." }],
    },
    { name: "on the first call at a limit of zero", config: budget({ maxToolCallsPerRun: 0 }), script: calls(1) },
    {
      name: "once for a root and all runs below it",
      config: budget({ maxToolCallsPerRun: 2 }),
      script: [start({ run: "a" }), calls(1), below("a", "b", calls(1), below("b", "c", calls(1))), calls(1)],
      findings: [{ run: "c" }],
    },
    {
      name: "though a person has spoken",
      config: budget({ maxToolCallsPerRun: 2 }),
      script: [calls(2), { type: "user_message", text: "go on" }, calls(1)],
    },
    {
      name: "on a day's calls",
      config: daily,
      script: [run(calls(2)), wait(14 * HOUR), run(calls(2))],
      findings: [{ evidence: { budget: "maxToolCallsPerDay", limit: 3, used: 4 } }],
    },
    {
      name: "on a day's tokens",
      config: budget({ maxTokensPerDay: 10 }),
      script: times(2, () => run(spends({ outputTokens: 6 }))),
    },
    {
      name: "on a day's cost",
      config: budget({ maxCostPerDay: 1 }),
      script: times(2, () => run(spends({ costUsd: 0.6 }))),
    },
    {
      name: "on each further run of that day",
      config: daily,
      script: [run(calls(4)), run()],
      findings: [{ run: "#1" }, { run: "#2", step: 1 }],
    },
    {
      name: "though a sender's clock was years ahead",
      config: daily,
      script: [start({ time: "2036-01-01T00:00:00Z" }), end(), run(calls(4))],
    },
  ],
  quiet: [
    { name: "without a budget", script: [calls(50), spends({ inputTokens: 1e9, costUsd: 1000 })] },
    {
      name: "at exactly the limits",
      config: budget({ maxToolCallsPerRun: 2, maxToolCallsPerDay: 2, maxTokensPerRun: 10 }),
      script: [calls(2), spends({ inputTokens: 10 })],
    },
    {
      name: "on a rounding error",
      config: budget({ maxCostPerRun: 0.3 }),
      script: times(3, () => spends({ costUsd: 0.1 })),
    },
    {
      name: "when each run keeps its own limit",
      config: budget({ maxToolCallsPerRun: 2 }),
      script: times(3, () => run(calls(2))),
    },
    { name: "past midnight UTC", config: daily, script: [run(calls(3)), wait(15 * HOUR), run(calls(3))] },
    {
      name: "on a straggler from the day before",
      config: daily,
      script: [run(calls(3)), run({ type: "tool_call", tool: "read", time: "2026-03-01T23:59:00Z" })],
    },
    { name: "on a day's budget without times", config: daily, untimed: true, script: calls(9) },
  ],
});

test("the guard stops the call over the limit", () => {
  expect(play(calls(2), { config: budget({ maxToolCallsPerRun: 1 }) }).verdicts.slice(0, 3)).toEqual([
    "allow",
    "allow",
    "stop",
  ]);
});

test("a spent day stops further runs until the next day", () => {
  const { verdicts } = play([run(calls(4)), start(), end(), wait(24 * HOUR), start()], { config: daily });
  expect([verdicts.at(-3), verdicts.at(-1)]).toEqual(["stop", "allow"]);
});
