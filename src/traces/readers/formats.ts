import { CODING_AGENT_FORMATS } from "./coding-agents/formats.js";
import type { TraceFormat } from "./format.js";
import { anthropicMessages } from "./model-apis/anthropic-messages.js";
import { openaiChat } from "./model-apis/openai-chat.js";
import { openaiResponses } from "./model-apis/openai-responses.js";
import { otlp } from "./otlp/format.js";
import { jaeger } from "./span-exports/jaeger.js";
import { langfuse } from "./span-exports/langfuse.js";
import { langsmith } from "./span-exports/langsmith.js";
import { phoenix } from "./span-exports/phoenix.js";
import { telltale } from "./telltale.js";
import { agentForensics } from "./trajectories/agent-forensics.js";
import { atif } from "./trajectories/atif.js";
import { miniSweAgent } from "./trajectories/mini-swe-agent.js";
import { sweAgent } from "./trajectories/swe-agent.js";

/** The formats in the order in which they are tried on a file. Many hold chat messages, so plain chat is last. */
export const FORMATS: readonly TraceFormat[] = [
  telltale,
  ...CODING_AGENT_FORMATS,
  otlp,
  langfuse,
  langsmith,
  phoenix,
  jaeger,
  miniSweAgent,
  sweAgent,
  atif,
  agentForensics,
  anthropicMessages,
  openaiResponses,
  openaiChat,
];
