export type ToolKind = "read" | "write" | "send" | "poll" | "think";

export type CheckKind = "test" | "lint" | "typecheck";

export const CHECK_KINDS: readonly CheckKind[] = ["test", "lint", "typecheck"];

export type EndStatus = "ok" | "error" | "stopped" | "cancelled";

/** The hints that an MCP server gives about a tool. */
export interface ToolAnnotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** What runs are grouped and filtered by. Each value is masked and cut to 200 characters, and 20 tags are kept. */
export type RunSlice = {
  /** The release of the agent, such as a commit or a prompt's version. */
  version?: string;
  /** Such as `production` or `staging`. */
  environment?: string;
  /** Whom the run works for. */
  user?: string;
  tags?: Record<string, string>;
};

/** The fields of each event type. An absent field is unknown: never empty, and never equal to another. */
export interface EventFields {
  run_start: RunSlice & {
    /** What a person asked. */
    input?: string;
    /** The run that started this one. */
    parent?: string;
    /** The agent of that run, if it is another. It is needed only where several agents have a run of that id. */
    parentAgent?: string;
    trigger?: unknown;
    /** The model also sees earlier turns. Unless those are runs of the same session, the record is partial. */
    hasHistory?: boolean;
  };
  run_end: {
    /** Default `ok`. */
    status?: EndStatus;
    reply?: string;
    error?: string;
    /** Another attempt follows, so this one counts in no window. */
    willRetry?: boolean;
    /** The run was refused or cut short because its agent was paused, so it is no failure. The guard sets this. */
    paused?: boolean;
  };
  user_message: { text: string };
  model_response: {
    text?: string;
    reasoning?: string;
    model?: string;
    finishReason?: string;
    /** Includes cached tokens. */
    inputTokens?: number;
    /** The part of `inputTokens` that was read from the provider's cache. */
    cacheReadTokens?: number;
    /** The part of `inputTokens` that was written to it. */
    cacheWriteTokens?: number;
    /** The part of `cacheWriteTokens` that is kept for an hour, which costs more. */
    longCacheWriteTokens?: number;
    /** Includes reasoning. */
    outputTokens?: number;
    maxTokens?: number;
    /** In US dollars. Without it, the engine works out an estimate from the model and the tokens. */
    costUsd?: number;
    /** The engine sets this beside a `costUsd` that it has worked out. */
    costIsEstimate?: boolean;
    settings?: unknown;
  };
  tool_call: {
    tool: string;
    args?: unknown;
    /** Pairs the call with its result. */
    call?: string;
    /** Shared by the calls of one model response. */
    batch?: string;
    /** Set by a source that knows its own tools. The config outranks it. */
    toolKind?: ToolKind;
    annotations?: ToolAnnotations;
  };
  tool_result: {
    /** Default: the oldest open call. */
    call?: string;
    output?: unknown;
    ok?: boolean;
    exitCode?: number;
    /** Refused by a guard or a person, and never run. */
    blocked?: boolean;
    /** The background job that the call started, or tells of. Its output and exit code are those of its command. */
    job?: string;
    /** The job has not been seen to end. */
    running?: boolean;
  };
  /** A background job has ended, and no call tells of it. */
  job_end: { job: string; exitCode?: number; output?: unknown };
  decision: { action: string; reasoning?: string; input?: unknown };
  guardrail: { action: string; allowed: boolean; intent?: string; reason?: string; call?: string };
  approval_request: { action: string; call?: string };
  retrieval: { source: string; score?: number; content?: unknown };
  prompt: { text: string };
  handoff: { to: string; context?: unknown };
  compaction: Record<never, never>;
  /** Events of the run were lost here. The run is incomplete, and nothing is judged across this point. */
  gap: Record<never, never>;
  check: { kind: CheckKind; exitCode: number; failures?: number; command?: string };
  memory: {
    op: "write" | "delete" | "snapshot";
    key?: string;
    contradiction?: boolean;
    entries?: number;
    stale?: number;
  };
  error: { message: string };
  heartbeat: Record<never, never>;
  /** Scores the run that it names, also long after its end, from 0 (bad) to 1 (good). The latest score counts. */
  feedback: { score: number; comment?: string };
}

export type EventType = keyof EventFields;

/** What every event may carry. */
export type EventEnvelope<Time = number> = {
  /** Default `default`. */
  agent?: string;
  /** Default: the agent's latest open run. */
  run?: string;
  time?: Time;
  /** Lets a sender retry: a second event with the same id is ignored. */
  id?: string;
  session?: string;
  /** Worked out before the payload was masked or cut, so that a replay gives the same findings. */
  facts?: unknown;
};

/** RFC 3339, Unix seconds or milliseconds, or a `Date`. */
export type EventTime = string | number | Date;

/** A validated event of a known type. `time` is in Unix milliseconds. */
export type EventOf<Type extends EventType, Time = number> = {
  [Each in Type]: { type: Each } & EventEnvelope<Time> & EventFields[Each];
}[Type];

export type KnownEvent = EventOf<EventType>;

/** A validated event of any type, a user's own included. */
export type AnyEvent = { type: string; [field: string]: unknown } & EventEnvelope;

/** An event as a sender writes it. */
export type EventInput = EventOf<EventType, EventTime>;

/** The type of a reply that belongs to no run, which is what `recordResponse` records. */
export const LONE_REPLY = "telltale.reply";

/** The type of the copy that an agent gets of an event of its subagent. */
export const SUBAGENT_COPY = "telltale.subagent";

export function isEvent<Type extends EventType>(event: AnyEvent, type: Type): event is AnyEvent & EventOf<Type> {
  return event.type === type;
}
