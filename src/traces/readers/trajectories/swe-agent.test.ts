import { describe, expect, it } from "vitest";
import { readTrace } from "../../../../test/read-trace.js";

const step = (action, observation = "") => ({ action, observation, thought: "Next." });
const read = async (trajectory, info = {}) => (await readTrace({ trajectory, info })).events;

describe("SWE-agent trajectories", () => {
  it("reads the steps once, and only the opening of the history", async () => {
    const { events, format } = await readTrace({
      trajectory: [step("pytest -q\n", "1 passed")],
      history: [
        { role: "system", content: "You fix bugs." },
        { role: "user", content: "An example.", is_demo: true },
        { role: "user", content: "Fix it." },
        { role: "assistant", content: "Next.", action: "pytest -q" },
        { role: "user", content: "1 passed" },
      ],
      info: { exit_status: "submitted", model_stats: { tokens_sent: 900, tokens_received: 0, instance_cost: 0.2 } },
      replay_config: JSON.stringify({ problem_statement: { id: "bug-3" }, agent: { model: { name: "m1" } } }),
    });
    const run = "bug-3";
    expect(format).toBe("swe-agent");
    expect(events).toEqual([
      { type: "run_start", input: "Fix it.", run },
      { type: "prompt", text: "You fix bugs.", run },
      { type: "model_response", text: "Next.", model: "m1", inputTokens: 900, costUsd: 0.2, run },
      { type: "tool_call", tool: "bash", args: { command: "pytest -q" }, call: "call-1", batch: "batch-1", run },
      { type: "tool_result", call: "call-1", output: "1 passed", run },
      { type: "run_end", status: "ok", run },
    ]);
  });

  it.each([
    ["open a.py 40", { tool: "open", toolKind: "read", args: { input: "a.py 40" } }],
    ["edit 1:1\nx = 1", { tool: "edit", toolKind: "write" }],
    ["str_replace_editor view /a", { tool: "str_replace_editor", toolKind: "read" }],
    ["str_replace_editor create /a", { tool: "str_replace_editor", toolKind: "write" }],
    ["open-tool --help", { tool: "bash" }],
  ])("tells the agent's own commands from the shell's: %j", async (action, call) => {
    expect((await read([step(action)]))[2]).toMatchObject(call);
  });

  it("takes a refused edit for a failure", async () => {
    const events = await read([step("edit 1:1", "Your proposed edit has introduced new syntax error(s).")]);
    expect(events.at(-1)).toMatchObject({ type: "tool_result", ok: false });
  });

  it.each([
    ["submitted (exit_cost)", "stopped"],
    ["exit_context", "error"],
  ])("ends a run with %s as %s, and runs no exit status", async (exit_status, status) => {
    const events = await read([step("exit_cost")], { exit_status });
    expect(events).toMatchObject([{ type: "run_start" }, { type: "model_response" }, { status, error: exit_status }]);
  });
});
