import type { JsonObject } from "../../events/json.js";
import type { ToolRole } from "../../readers/coding-agents/client-tools.js";
import type { ResultFields } from "../../readers/model-output.js";

export interface ToolUse extends ToolRole {
  tool: string;
  args?: unknown;
  /** Gemini CLI gives none. */
  id?: string;
}

export interface ToolOutcome {
  use: ToolUse;
  result: ResultFields;
}

/** What a payload says has happened, in no client's words. */
export type Happening = { subagent?: string; turn?: string } & (
  | { kind: "prompt"; text?: string }
  | { kind: "subagentStart" | "compaction" | "sessionEnd" }
  | { kind: "call"; use: ToolUse }
  | ({ kind: "result"; isInterrupt?: boolean } & ToolOutcome)
  /** All calls of one model response are over. `isInvalid`: the client refused the call before any hook saw it. */
  | { kind: "batchEnd"; outcomes: (ToolOutcome & { isInvalid: boolean })[] }
  /** `isProlonged`: a hook has already refused to let this turn end. */
  | { kind: "reply"; text: string; isProlonged: boolean }
  | { kind: "cutShort"; status: "cancelled" | "error"; error?: string }
);

/** What the client is to do. `warn` speaks only to the person. */
export interface Order {
  action: "nudge" | "block" | "stop" | "challenge" | "warn";
  message: string;
}

/** How one client speaks to its hooks, and where it keeps them. */
export interface Dialect {
  client: string;
  /** Names the project's folder, wherever the agent has moved since. */
  projectVariable?: string;
  /** Undefined for an event that says nothing about a run. */
  read(event: string, payload: JsonObject): Happening | undefined;
  write(order: Order, happening: Happening, event: string): JsonObject;
  settings: {
    file: string;
    /** A file that is not meant to be committed. */
    localFile?: string;
    allowsComments: boolean;
    events: string[];
    /** How many of the client's units make a second. */
    timeoutScale: number;
    nextStep: string;
  };
}
