import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import type { Dialect } from "./dialect.js";
import { geminiCli } from "./gemini-cli.js";

export const DIALECTS: readonly Dialect[] = [claudeCode, codex, geminiCli];

export function dialectOf(client: string | undefined): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.client === client);
}
