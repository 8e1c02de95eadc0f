import type { TraceFormat } from "../format.js";
import { claudeCode } from "./claude-code.js";
import { cline } from "./cline/format.js";
import { codex } from "./codex.js";
import { copilotCli } from "./copilot/format.js";
import { geminiCli } from "./gemini-cli.js";
import { opencode } from "./opencode/format.js";
import { pi } from "./pi/format.js";
import { claudeCodeStream } from "./streams/claude-code.js";
import { codexStream } from "./streams/codex.js";
import { geminiCliStream } from "./streams/gemini-cli.js";

export const CODING_AGENT_FORMATS: TraceFormat[] = [
  claudeCode,
  codex,
  geminiCli,
  copilotCli,
  opencode,
  pi,
  cline,
  claudeCodeStream,
  codexStream,
  geminiCliStream,
];
