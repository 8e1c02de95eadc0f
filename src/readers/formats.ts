import { agentForensics } from "./agent-forensics.js";
import { anthropicMessages } from "./anthropic-messages.js";
import { atif } from "./atif.js";
import { CODING_AGENT_FORMATS } from "./coding-agents/formats.js";
import type { TraceFormat } from "./format.js";
import { miniSweAgent } from "./mini-swe-agent.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import { otlp } from "./otlp/format.js";
import { sweAgent } from "./swe-agent.js";
import { telltale } from "./telltale.js";

/** In the order in which they are asked about a file. Many formats hold chat messages, so the plain form is last. */
export const FORMATS: readonly TraceFormat[] = [
  telltale,
  ...CODING_AGENT_FORMATS,
  otlp,
  miniSweAgent,
  sweAgent,
  atif,
  agentForensics,
  anthropicMessages,
  openaiResponses,
  openaiChat,
];
