import { claudeCode } from "./clients/claude-code.js";
import { codex } from "./clients/codex.js";
import { geminiCli } from "./clients/gemini-cli.js";
import type { Dialect } from "./dialect.js";

export const DIALECTS: readonly Dialect[] = [claudeCode, codex, geminiCli];

export function dialectOf(client: string | undefined): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.client === client);
}
