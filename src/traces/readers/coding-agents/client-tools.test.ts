import { describe, expect, it } from "vitest";
import { claudeToolResult, claudeToolRole } from "./claude-code-tools.js";
import { codexToolResult } from "./codex-tools.js";
import { geminiToolResult } from "./gemini-cli-tools.js";

describe("Claude Code", () => {
  it.each([
    ["Bash", "Exit code 2\nno rule", true, { output: "no rule", exitCode: 2 }],
    ["Bash", "Exit code 1", true, { output: "", exitCode: 1 }],
    ["Bash", "Exit code 1 is what it printed", false, { output: "Exit code 1 is what it printed", exitCode: 0 }],
    ["Bash", "(Bash completed with no output)", false, { output: "", exitCode: 0 }],
    [
      "Bash",
      "Command running in background with ID: b1.",
      false,
      { output: "Command running in background with ID: b1.", job: "b1", running: true },
    ],
    ["Bash", "This command requires approval", true, { output: "This command requires approval", blocked: true }],
    ["Bash", "Exit code 1\nA merge requires approval", true, { output: "A merge requires approval", exitCode: 1 }],
    [
      "Bash",
      "<persisted-output>\nToo large. Full output saved to: /x1\na\n</persisted-output>",
      false,
      { output: "Too large.\na", exitCode: 0 },
    ],
    ["Edit", "<tool_use_error>No match</tool_use_error>", true, { output: "No match", ok: false }],
    [
      "Read",
      "Error: a log\n\n<system-reminder>\nCareful\n</system-reminder>\n",
      false,
      { output: "Error: a log", ok: true },
    ],
    ["Read", "<system-reminder> is a tag", false, { output: "<system-reminder> is a tag", ok: true }],
    ["mcp__shop__find", "Error: none", false, { output: "Error: none" }],
    [
      "Agent",
      "[Subagent hand-back] Report:\n  Found.\nagentId: a1 (resume)\n<usage>9</usage>",
      false,
      { output: "Found.", ok: true },
    ],
  ])("reads %s: %j", (tool, shown, isError, outcome) =>
    expect(claudeToolResult(tool, shown, isError)).toEqual(outcome),
  );

  it.each([
    ["grep -q pass /s/tasks/b7.output && echo done", "Exit code 1", { ok: true, job: "b7", running: true }],
    ["tail /s/tasks/b7.output; false", "Exit code 1\n[exited with code 3]", { ok: true, job: "b7", exitCode: 3 }],
    ["cat /tasks/b7.output", "Exit code 1\ncat: /tasks/b7.output: No such file or directory", { exitCode: 1 }],
    ["cta /s/tasks/b7.output", "Exit code 127\ncta: command not found", { exitCode: 127 }],
    ["cat /s/tasks/b7.output && npm test", "Exit code 1", { exitCode: 1 }],
  ])("tells a look at a task from a failure: %s", (command, shown, outcome) =>
    expect(claudeToolResult("Bash", shown, true, undefined, { command })).toEqual({
      output: expect.any(String),
      ...outcome,
    }),
  );

  it("claims no exit code of 0 where the client forgave another", () => {
    expect(claudeToolResult("Bash", "", false, { returnCodeInterpretation: "No matches" })).toEqual({
      output: "",
      ok: true,
    });
  });

  it.each([
    "The user doesn't want to proceed with this tool use.",
    "PreToolUse:Bash hook error: no",
    "Permission to use Bash with command rm x has been denied.",
    "Exit code 137\n[Request interrupted by user for tool use]",
  ])("takes %j for blocked", (output) =>
    expect(claudeToolResult("Bash", output, true)).toEqual({ output, blocked: true }),
  );

  it.each([
    ["TaskOutput", {}, "poll"],
    ["Read", { file_path: "/tmp/s1/tasks/b7.output" }, "poll"],
    ["Read", { file_path: "/shop/tasks/b7.ts" }, undefined],
    ["TodoWrite", {}, "think"],
    ["constructor", {}, undefined],
  ])("knows the kind of %s %j", (tool, args, kind) => expect(claudeToolRole(tool, args).toolKind).toBe(kind));
});

describe("Codex", () => {
  it.each([
    [
      "Chunk ID: 1f\nWall time: 0.2 seconds\nProcess exited with code 1\nOriginal token count: 0\nOutput:\n",
      { output: "", exitCode: 1 },
    ],
    ["Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 5\n", { output: "Exit code: 5\n", exitCode: 0 }],
    ['{"output":"no rule","metadata":{"exit_code":2,"duration_seconds":1}}', { output: "no rule", exitCode: 2 }],
    [
      "Wall time: 5 seconds\nProcess running with session ID 7\nOutput:\ntick",
      { output: "tick", job: "7", running: true },
    ],
    [
      "Command: sh -c 'make\nOutput:\nx'\nChunk ID: a1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nno",
      { output: "no", exitCode: 2 },
    ],
    ["Command: ls\nis what I would type", { output: "Command: ls\nis what I would type" }],
    ["Script failed\nWall time 1 seconds\nOutput:\nboom", { output: "boom", ok: false }],
    ["Exit code: 3\nis how the file begins", { output: "Exit code: 3\nis how the file begins" }],
    ["Wall time: 3.8 seconds\naborted by user", { output: "aborted by user", blocked: true }],
    ["Command blocked by PreToolUse hook: no", { output: "Command blocked by PreToolUse hook: no", blocked: true }],
    ['{\n "output": "no",\n "metadata": { "exit_code": 2 }\n}', { output: "no", exitCode: 2 }],
    ["exec command rejected by user", { output: "exec command rejected by user", blocked: true }],
    ["unsupported call: fly", { output: "unsupported call: fly", ok: false }],
  ])("reads %j", (shown, outcome) => expect(codexToolResult(shown)).toEqual(outcome));
});

describe("Gemini CLI", () => {
  const OLD =
    "Command: make\nDirectory: (root)\nOutput: (empty)\nError: (none)\nExit Code: 0\nSignal: 0\nBackground PIDs: (none)";

  it.each([
    [
      {
        output:
          "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>\n\n<hook_context>x</hook_context>",
      },
      { output: "no", exitCode: 2 },
    ],
    [{ output: `${OLD}\nProcess Group PGID: 7` }, { output: "", exitCode: 0 }],
    [
      { output: "Output: Exit Code: 9\nis old news\nProcess Group PGID: 7" },
      { output: "Exit Code: 9\nis old news", exitCode: 0 },
    ],
    [{ output: "Output: half\nSignal: 9\nProcess Group PGID: 7" }, { output: "half", ok: false }],
    [
      { output: "fine", error: "(none)", exitCode: 0 },
      { output: "fine", exitCode: 0 },
    ],
    [{ error: "spawn failed" }, { output: "spawn failed", ok: false }],
    [{ error: "Tool execution blocked: no" }, { output: "Tool execution blocked: no", blocked: true }],
  ])("reads the shell's %j", (response, outcome) =>
    expect(geminiToolResult("run_shell_command", response)).toEqual(outcome),
  );

  it("takes a file's text for no shell report", () => {
    const output = "Output: x\nExit Code: 1";
    expect(geminiToolResult("read_file", { output })).toEqual({ output, ok: true });
  });
});
