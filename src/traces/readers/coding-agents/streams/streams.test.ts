import { expect, it } from "vitest";
import { readTranscripts } from "../../../../../test/read-transcripts.js";
import { clientRecords } from "../../../../../test/valid-traces.js";

it("reads Claude Code's stream, with its subagent", async () => {
  const { outcomes, of } = await readTranscripts(clientRecords("claude-code-stream"));
  expect(outcomes).toEqual(["Bash 0", "Bash 3", "Write blocked", "Agent ok", "Bash 0", "Bash 0"]);
  const [main, child] = of("run_start");
  expect([main.hasHistory, child.hasHistory]).toEqual([true, undefined]);
  expect([main.agent, child.parent]).toEqual(["claude-code/shop", main.run]);
  expect(of("run_end")).toMatchObject([{ reply: "Helper finished." }, { reply: "All finished." }]);
});

it("says that Claude Code's lone result lacks the calls", async () => {
  const { types, of } = await readTranscripts([
    { type: "result", subtype: "error_max_turns", session_id: "s", num_turns: 9 },
  ]);
  expect([types, of("run_end")[0].status]).toEqual([["run_start", "gap", "run_end"], "stopped"]);
});

it("reads Codex's stream, and gives no arguments to a patch that it leaves out", async () => {
  const { outcomes, of } = await readTranscripts(clientRecords("codex-stream"));
  expect(outcomes).toEqual([
    "exec_command 0",
    "exec_command 3",
    "apply_patch unjudged",
    "exec_command 0",
    "exec_command 0",
  ]);
  expect(of("tool_call")[2].args).toBeUndefined();
  expect(new Set(of("tool_call").map(({ batch }) => batch)).size).toBe(5);
  expect(of("model_response").at(-1)).toMatchObject({ text: "All finished.", inputTokens: 8000 });
  expect(of("run_end")).toMatchObject([{ reply: "All finished." }, { status: "error" }]);
});

it("reads Gemini CLI's stream, and claims no exit code or output that it leaves out", async () => {
  const { outcomes, of } = await readTranscripts(clientRecords("gemini-cli-stream"));
  expect(outcomes).toEqual([
    "run_shell_command unjudged",
    "run_shell_command unjudged",
    "read_file ok",
    "read_file failed",
  ]);
  expect(of("tool_result")[2].output).toBeUndefined();
  expect(of("run_end")).toMatchObject([{ reply: "All finished." }, { status: "error" }]);
});

it("joins the pieces of Gemini CLI's text as they came", async () => {
  const pieces = ["Do", "ne."].map((content) => ({ type: "message", role: "assistant", content, delta: true }));
  const { of } = await readTranscripts([
    { type: "init", session_id: "s", model: "m" },
    ...pieces,
    { type: "result", status: "success" },
  ]);
  expect(of("run_end")).toMatchObject([{ reply: "Done." }]);
});
