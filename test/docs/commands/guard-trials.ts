// What the examples of the commands that guard a running agent must do.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect } from "vitest";
import type { Trial, Trials } from "./trial.js";

const PYTHON_SERVER = `import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "initialize":
        version = request["params"]["protocolVersion"]
        result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
    else:
        result = {"content": [{"type": "text", "text": "Buy mugs."}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`;

const nudgesTheThirdRead: Trial = async ({ line, terminal }) => {
  const { cwd, env } = terminal({ files: { "project/notes.md": "Buy mugs.", "server.py": PYTHON_SERVER } });
  const client = new Client({ name: "test", version: "1" });
  const read = async () => {
    const { content } = await client.callTool({
      name: "read_text_file",
      arguments: { path: join(cwd, "project/notes.md") },
    });
    return content.map(({ text }) => text).join("\n");
  };
  try {
    await client.connect(
      new StdioClientTransport({ command: "sh", args: ["-c", `exec ${line}`], cwd, env, stderr: "ignore" }),
    );
    expect([await read(), await read(), await read()]).toEqual([
      "Buy mugs.",
      "Buy mugs.",
      expect.stringMatching(/^Buy mugs\..*3 times in a row/s),
    ]);
  } finally {
    await client.close();
  }
};

export const GUARD_TRIALS: Trials = {
  "telltale init claude-code": async ({ line, terminal }) => {
    const { run, read } = terminal();
    await run(line);
    expect(read(".claude/settings.json")).toContain("hook claude-code");
  },
  "telltale init codex --dry-run": async ({ line, terminal }) => {
    const { run, cwd } = terminal();
    expect((await run(line)).stdout).toMatch(/^\+.* hook codex/m);
    expect(existsSync(join(cwd, ".codex"))).toBe(false);
  },
  "telltale init gemini-cli --undo": async ({ line, terminal }) => {
    const { run, read } = terminal({ files: { ".gemini/settings.json": { theme: "dark" } } });
    await run("telltale init gemini-cli");
    expect((await run(line)).stdout).toContain("Removed the hooks");
    expect(JSON.parse(read(".gemini/settings.json"))).toEqual({ theme: "dark" });
  },
  "telltale doctor": async ({ line, terminal }) => {
    const { run } = terminal();
    await run("telltale init claude-code");
    expect((await run(line)).stdout).toMatch(/ok +installed.*takes events/s);
  },
  "telltale doctor codex --format json": async ({ line, terminal }) => {
    const { stdout } = await terminal().run(line, { status: 1 });
    expect(JSON.parse(stdout)).toMatchObject({ clients: [{ client: "codex" }], problems: 1 });
  },
  "telltale hook claude-code < payload.json": async ({ line, terminal }) => {
    const use = { session_id: "s1", tool_name: "Bash", tool_input: { command: "ls" }, tool_response: "notes.md" };
    const { run, cwd } = terminal();
    const answers = [];
    for (const tool_use_id of ["a", "b", "c"]) {
      for (const hook_event_name of ["PreToolUse", "PostToolUse"]) {
        writeFileSync(join(cwd, "payload.json"), JSON.stringify({ ...use, cwd, tool_use_id, hook_event_name }));
        answers.push((await run(line)).stdout);
      }
    }
    expect(answers.at(-1)).toContain("3 times in a row");
  },
  "telltale mcp -- mcp-server-filesystem ./project": nudgesTheThirdRead,
  "telltale mcp --idle 5m -- python server.py": nudgesTheThirdRead,
};
