import { claudeCode } from "./clients/claude-code.js";
import { codex } from "./clients/codex.js";
import { geminiCli } from "./clients/gemini-cli.js";
import type { Dialect } from "./dialect.js";

const BUNDLED: readonly Dialect[] = [claudeCode, codex, geminiCli];

export async function allDialects(): Promise<Dialect[]> {
  return [...BUNDLED, ...(await import("./lazy-dialects.js")).LAZY_DIALECTS];
}

export async function dialectOf(client: string | undefined): Promise<Dialect | undefined> {
  const isWanted = (dialect: Dialect): boolean => dialect.client === client;
  return BUNDLED.find(isWanted) ?? (await allDialects()).find(isWanted);
}
