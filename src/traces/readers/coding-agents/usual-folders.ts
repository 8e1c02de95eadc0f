import { join } from "node:path";

type Variables = Record<string, string | undefined>;

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];

/** Where the coding agents keep their history: folders, and OpenCode's database. Some of these may not exist. */
export function usualFolders(
  env: Variables,
  home: string,
  platform: string = process.platform,
): { client: string; path: string }[] {
  const codex = env.CODEX_HOME || join(home, ".codex");
  // Unlike the other variables, this one stands for the home folder, not for the client's own.
  const geminiHome = env.GEMINI_CLI_HOME || home;
  const cline = env.CLINE_DATA_DIR || join(env.CLINE_DIR || join(home, ".cline"), "data");
  const tasksOf = (extension: string): string[] =>
    editorFolders(env, home, platform).map((editor) => join(editor, "User", "globalStorage", extension, "tasks"));
  const pathsByClient = {
    "claude-code": [join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "projects")],
    codex: [join(codex, "sessions"), join(codex, "archived_sessions")],
    // Under the macOS sandbox, Gemini CLI may not write to its own folder.
    "gemini-cli": [join(geminiHome, ".gemini", "tmp"), join(geminiHome, ".cache", ".gemini", "tmp")],
    "copilot-cli": [join(env.COPILOT_HOME || join(home, ".copilot"), "session-state")],
    opencode: [join(env.XDG_DATA_HOME || join(home, ".local", "share"), "opencode", "opencode.db")],
    cline: [join(cline, "sessions"), join(cline, "tasks"), ...tasksOf("saoudrizwan.claude-dev")],
    roo: tasksOf("rooveterinaryinc.roo-cline"),
    pi: [join(env.PI_CODING_AGENT_DIR || join(home, ".pi", "agent"), "sessions")],
    openclaw: [join(env.OPENCLAW_STATE_DIR || join(home, ".openclaw"), "agents")],
  };
  return Object.entries(pathsByClient).flatMap(([client, paths]) => paths.map((path) => ({ client, path })));
}

/** Where VS Code and its forks keep the data of their extensions, also as the server of a remote window. */
function editorFolders(env: Variables, home: string, platform: string): string[] {
  let settings = env.XDG_CONFIG_HOME || join(home, ".config");
  if (platform === "darwin") settings = join(home, "Library", "Application Support");
  if (platform === "win32") settings = env.APPDATA || join(home, "AppData", "Roaming");
  return [...EDITORS.map((editor) => join(settings, editor)), join(home, ".vscode-server", "data")];
}
