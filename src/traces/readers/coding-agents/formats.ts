import type { TraceFormat } from "../format.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { geminiCli } from "./gemini-cli.js";

export const CODING_AGENT_FORMATS: TraceFormat[] = [claudeCode, codex, geminiCli];
