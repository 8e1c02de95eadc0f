import type { Environment } from "../../core/config/config-text.js";
import type { EventFields } from "../../core/events/event.js";
import type { JsonObject } from "../../core/events/json.js";
import type { ToolRole } from "../../traces/readers/coding-agents/client-tools.js";
import type { ResponseFields, ResultFields } from "../../traces/readers/model-output.js";

export interface ToolUse extends ToolRole {
  tool: string;
  args?: unknown;
  /** The payloads of Gemini CLI and Copilot CLI have none. */
  id?: string;
  /** Names the response that made the call, if the transcript tells. */
  batch?: string;
}

export interface ToolOutcome {
  use: ToolUse;
  result: ResultFields;
}

/** What a payload or a transcript says has happened, in a form that is the same for all clients. */
export type HookEvent = { subagent?: string; turn?: string } & (
  | { kind: "subagentStart" | "compaction" }
  /** `trigger` is set for a prompt that the client made itself, such as the news of a background task. */
  | { kind: "prompt"; text?: string; trigger?: string }
  /** `hidesStop`: if the run was stopped, the client is about to exit without saying so. */
  | { kind: "sessionEnd"; hidesStop?: boolean }
  | { kind: "call"; use: ToolUse }
  | ({ kind: "result"; isInterrupt?: boolean } & ToolOutcome)
  /** A call for which no hook fired, so that the model could be neither warned nor refused. */
  | ({ kind: "unseenCall" } & ToolOutcome)
  /** The transcript shows that these calls have run. If the hooks have missed one, that is a gap. */
  | { kind: "transcribedCalls"; ids: string[] }
  /** Calls may have been made that neither a hook nor the transcript has told of. */
  | { kind: "gap" }
  | { kind: "jobEnd"; end: EventFields["job_end"] }
  | { kind: "modelError"; message: string }
  | { kind: "usage"; usage: ResponseFields }
  /** All calls of one model response are over. `isInvalid`: the client refused the call before any hook saw it. */
  | { kind: "batchEnd"; outcomes: (ToolOutcome & { isInvalid: boolean })[] }
  /** Text that may turn out to be the reply. The answer says whether it would be sent back, and nothing is recorded. */
  | { kind: "draft"; text: string }
  /** `isProlonged`: a hook has already refused to let this turn end. */
  | { kind: "reply"; text?: string; isProlonged: boolean }
  | { kind: "cutShort"; status: "cancelled" | "error"; error?: string }
);

/** What the client is to do. `warn` speaks only to the person. */
export interface Instruction {
  action: "nudge" | "block" | "stop" | "challenge" | "warn";
  message: string;
}

/** How one client speaks to its hooks, and where it keeps them. */
export interface Dialect<Notes extends object = object> {
  client: string;
  /** What its agents are named after, here and in a scan. Default: `client`. */
  agentPrefix?: string;
  /** Names the project's folder, wherever the agent has moved since. */
  projectVariable?: string;
  /** Gives the payload the fields that all hooks read, such as `session_id`. Undefined if the step is not this hook's to watch. */
  accept?(payload: JsonObject, env: Environment): JsonObject | undefined;
  /** Undefined for an event that says nothing about a run. */
  read(event: string, payload: JsonObject): HookEvent | undefined;
  /**
   * Adds what the transcript has gained since the last hook and no payload tells. Gives all that has happened, in
   * order, with the payload's own part last. `notes` start empty and are kept with the session: they hold no payload.
   */
  catchUp?(hookEvent: HookEvent, payload: JsonObject, notes: Notes): HookEvent[];
  /** The client's own version, which no payload has and some transcripts do. */
  versionIn?(transcript: string | undefined): string | undefined;
  /** Whether a record of the transcript shows that the model has already responded in this session. */
  showsResponse(record: JsonObject): boolean;
  /** The events whose answer can carry a nudge to the model. */
  nudgeEvents: string[];
  write(instruction: Instruction, hookEvent: HookEvent, event: string, payload: JsonObject): JsonObject;
  /** The text for standard output. Default: the answer as one line of JSON. */
  print?(output: JsonObject): string;
  settings: {
    file: string;
    /** A file that is not meant to be committed. */
    localFile?: string;
    allowsComments?: boolean;
    events: string[];
    /** Variables that the client may withhold from a hook unless its settings pass them on. */
    passedVariables?: string[];
    /** How many of the client's units make a second. Default: 1. */
    timeoutScale?: number;
    nextStep: string;
  };
}
