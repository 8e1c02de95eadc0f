import type { EventFields, RunSlice, ToolKind } from "../../../core/events/event.js";
import type { Json } from "../../../core/events/json.js";
import type { Span } from "./span.js";

/** A tool call as a model asked for it. */
export interface RequestedCall {
  tool: string;
  id?: string;
  args?: Json;
  toolKind?: ToolKind;
  /** The facts of the original arguments, if masking changed how they read. */
  callFacts?: object;
}

/** A tool's result as it was sent back to a model. */
export interface ReturnedResult extends Pick<EventFields["tool_result"], "exitCode" | "blocked" | "job" | "running"> {
  id?: string;
  tool?: string;
  output?: Json;
  ok?: boolean;
  /** The call that it answers, if the same request repeats that. It tells how to read an output that may not be held. */
  asked?: RequestedCall;
  /** The facts of the original output, if masking changed how it reads. */
  resultFacts?: object;
}

export interface Usage {
  model?: string;
  inputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  outputTokens?: number;
}

/** What is new in a model call. The rest of its messages repeat earlier spans. */
export interface Exchange {
  system?: string;
  /** The latest message of the person. */
  input?: string;
  /** The model was also sent earlier turns. */
  hasHistory?: boolean;
  /** The results that came after the model last spoke. */
  results?: ReturnedResult[];
  text?: string;
  reasoning?: string;
  calls?: RequestedCall[];
  finishReason?: string;
}

export interface ModelMeaning extends Exchange, Omit<EventFields["model_response"], keyof Exchange> {
  kind: "model";
  responseId?: string;
  /** Only the request is recorded here. Its response has a record of its own, or never came. */
  isRequest?: boolean;
  /** Its messages were cut by a limit on attributes, or it has calls that the provider ran itself. */
  isPartial?: boolean;
}

export type ToolMeaning = { kind: "tool"; batch?: string } & RequestedCall & ReturnedResult;

/** What a span stands for, whatever its convention. */
export type Meaning =
  | ({ kind: "agent"; name?: string; input?: string; reply?: string } & Usage)
  /** A chain only groups steps. It stands for a run only if it is the root. */
  | { kind: "chain"; input?: string; reply?: string }
  | ModelMeaning
  | ToolMeaning
  | { kind: "retrieval"; source: string; score?: number; content?: Json }
  | { kind: "guardrail"; action: string; allowed?: boolean; reason?: string }
  | { kind: "handoff"; to: string }
  | { kind: "compaction" }
  | { kind: "other" };

export type Kind = Meaning["kind"];

/** Reads the spans of one convention. It gives undefined for a span that does not follow it. */
export type Convention = (span: Span) => Meaning | undefined;

/** All that the fold needs of a span. It is far smaller, since it holds no message history. */
export interface Activity<Means extends Meaning = Meaning> {
  id: string;
  parent?: string;
  start: number;
  end: number;
  /** The agent that the span itself names. */
  agent?: string;
  service?: string;
  /** The run of a supervised process that the span was made in. */
  supervisedRun?: string;
  session?: string;
  slice?: RunSlice;
  scope?: string;
  /** Absent when the status is unset. */
  outcome?: "ok" | "error" | "cancelled";
  error?: string;
  meaning: Means;
  /** It was read from log records. */
  isLog?: boolean;
  /** Its agent is named only by a span above it, which is worth waiting for. */
  awaitsName?: boolean;
  /** Only the records of a coding agent's session have this. */
  turn?: PlaceInTurn;
}

export interface PlaceInTurn {
  /** The id of the subagent whose work it is. */
  subagent?: string;
  opens?: boolean;
  ends?: boolean;
  /** It is the client's own errand, such as finding a title, and no part of the conversation. */
  isAside?: boolean;
  /** The client records it both as a log record and as a span, under no common id. */
  hasTwin?: boolean;
}

/** Whether spans of this kind give events of their own inside a run. */
export function isWork(kind: Kind | "missing"): boolean {
  return kind !== "agent" && kind !== "chain" && kind !== "other" && kind !== "missing";
}

/** Whether a span of this kind shows that an agent was at work. */
export function isAgentWork(kind: Kind): boolean {
  return kind === "agent" || isWork(kind);
}

/** A result's own fields, as its event has them. */
export function resultFields({ output, ok, exitCode, blocked, job, running }: ReturnedResult): ReturnedResult {
  return { output, ok, exitCode, blocked, job, running };
}

/** How a tool span ended. Its status outranks what its output says. */
export function resultOf({ meaning, outcome, error }: Activity<ToolMeaning>): ReturnedResult {
  return {
    ...resultFields(meaning),
    output: outcome === "cancelled" ? undefined : (error ?? meaning.output),
    ok: outcome === "error" ? false : (meaning.ok ?? (outcome === "ok" || undefined)),
  };
}

/** Whether two records are of one call, by their ids or, where one has none, by the tool. */
export function mayBeSameCall(a: Partial<RequestedCall>, b: RequestedCall): boolean {
  return a.id && b.id ? a.id === b.id : (a.tool ?? b.tool) === b.tool;
}

export function hasKind<Wanted extends Kind>(
  span: Activity,
  kind: Wanted,
): span is Activity<Extract<Meaning, { kind: Wanted }>> {
  return span.meaning.kind === kind;
}
