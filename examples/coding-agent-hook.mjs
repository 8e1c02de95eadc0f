// Plays a Claude Code session that repeats a failing command, and prints what the hook answers.
// It needs no key and no client: node examples/coding-agent-hook.mjs
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const telltale = fileURLToPath(new URL("../dist/telltale.cjs", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "telltale-example-"));

function hook(event, fields) {
  const input = JSON.stringify({ session_id: "example", cwd: folder, hook_event_name: event, ...fields });
  const env = { ...process.env, TELLTALE_HOME: folder };
  return JSON.parse(execFileSync(process.execPath, [telltale, "hook", "claude-code"], { input, env }));
}

function attempt(number) {
  const call = { tool_name: "Bash", tool_input: { command: "make release" }, tool_use_id: `call-${number}` };
  const before = hook("PreToolUse", call);
  if (before.continue === false) return `stopped: ${before.stopReason}`;
  if (before.hookSpecificOutput) return `denied: ${before.hookSpecificOutput.permissionDecisionReason}`;
  const after = hook("PostToolUseFailure", { ...call, error: "Exit code 2\nNo rule to make target 'release'" });
  return after.hookSpecificOutput ? `nudged: ${after.hookSpecificOutput.additionalContext}` : "ran";
}

try {
  hook("UserPromptSubmit", { prompt: "Cut a release." });
  for (let number = 1; number <= 7; number++) console.log(`${number}. ${attempt(number)}`);
} finally {
  rmSync(folder, { recursive: true });
}
