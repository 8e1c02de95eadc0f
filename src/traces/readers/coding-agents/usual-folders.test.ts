import { join } from "node:path";
import { expect, it } from "vitest";
import { usualFolders } from "./usual-folders.js";

const paths = (env, platform = "linux") => usualFolders(env, "/h", platform).map(({ path }) => path);

it.each([
  ["CLAUDE_CONFIG_DIR", "/h/.claude", "projects"],
  ["CODEX_HOME", "/h/.codex", "sessions"],
  ["CODEX_HOME", "/h/.codex", "archived_sessions"],
  ["GEMINI_CLI_HOME", "/h", ".gemini/tmp"],
  ["GEMINI_CLI_HOME", "/h", ".cache/.gemini/tmp"],
  ["COPILOT_HOME", "/h/.copilot", "session-state"],
  ["XDG_DATA_HOME", "/h/.local/share", "opencode/opencode.db"],
  ["CLINE_DIR", "/h/.cline", "data/sessions"],
  ["XDG_CONFIG_HOME", "/h/.config", "Code/User/globalStorage/saoudrizwan.claude-dev/tasks"],
  ["PI_CODING_AGENT_DIR", "/h/.pi/agent", "sessions"],
  ["OPENCLAW_STATE_DIR", "/h/.openclaw", "agents"],
])("follows %s in place of %s to %s, unless it is empty", (variable, usual, rest) => {
  expect(paths({ [variable]: "" })).toContain(join(usual, rest));
  expect(paths({ [variable]: "/moved" })).toContain(join("/moved", rest));
});

it.each([
  ["darwin", "/h/Library/Application Support"],
  ["win32", "/h/AppData/Roaming"],
])("finds an editor's extensions on %s", (platform, folder) => {
  expect(paths({}, platform)).toContain(join(folder, "Cursor/User/globalStorage/rooveterinaryinc.roo-cline/tasks"));
});
