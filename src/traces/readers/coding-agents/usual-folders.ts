import { join } from "node:path";

/** Where the coding agents keep their transcripts. Some of these folders may not exist. */
export function usualFolders(
  env: Record<string, string | undefined>,
  home: string,
): { client: string; path: string }[] {
  const claude = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const codex = env.CODEX_HOME || join(home, ".codex");
  // Unlike the other two variables, this one stands for the home folder, not for the client's own.
  const geminiHome = env.GEMINI_CLI_HOME || home;
  return [
    { client: "claude-code", path: join(claude, "projects") },
    { client: "codex", path: join(codex, "sessions") },
    { client: "codex", path: join(codex, "archived_sessions") },
    { client: "gemini-cli", path: join(geminiHome, ".gemini", "tmp") },
    // Under the macOS sandbox, Gemini CLI may not write to its own folder.
    { client: "gemini-cli", path: join(geminiHome, ".cache", ".gemini", "tmp") },
  ];
}
