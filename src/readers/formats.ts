import type { TraceFormat } from "./format.js";
import { miniSweAgent } from "./mini-swe-agent.js";
import { openaiChat } from "./openai-chat.js";
import { telltale } from "./telltale.js";

/** In the order in which they are asked about a file. Many formats hold chat messages, so the plain form is last. */
export const FORMATS: readonly TraceFormat[] = [telltale, miniSweAgent, openaiChat];
