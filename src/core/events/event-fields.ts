import type { EventEnvelope, EventFields, EventType } from "./event.js";

/** How a field is read: `name` is bounded, `text` is prose, `payload` is any JSON, and a list gives the choices. */
export type FieldKind =
  "name" | "id" | "text" | "payload" | "number" | "fraction" | "boolean" | "time" | readonly string[];

export const ENVELOPE_FIELDS: Record<keyof EventEnvelope, FieldKind> = {
  agent: "name",
  run: "name",
  time: "time",
  id: "id",
  session: "name",
  facts: "payload",
};

export const EVENT_FIELDS: { [Type in EventType]: Record<keyof EventFields[Type], FieldKind> } = {
  run_start: {
    input: "text",
    parent: "name",
    parentAgent: "name",
    trigger: "payload",
    hasHistory: "boolean",
    version: "text",
    environment: "text",
    user: "text",
    tags: "payload",
  },
  run_end: {
    status: ["ok", "error", "stopped", "cancelled"],
    reply: "text",
    error: "text",
    willRetry: "boolean",
    paused: "boolean",
  },
  user_message: { text: "text" },
  model_response: {
    text: "text",
    reasoning: "text",
    model: "id",
    finishReason: "id",
    inputTokens: "number",
    cacheReadTokens: "number",
    cacheWriteTokens: "number",
    longCacheWriteTokens: "number",
    outputTokens: "number",
    maxTokens: "number",
    costUsd: "number",
    costIsEstimate: "boolean",
    settings: "payload",
  },
  tool_call: {
    tool: "name",
    args: "payload",
    call: "id",
    batch: "id",
    toolKind: ["read", "write", "send", "poll", "think"],
    annotations: "payload",
  },
  tool_result: {
    call: "id",
    output: "payload",
    ok: "boolean",
    exitCode: "number",
    blocked: "boolean",
    job: "id",
    running: "boolean",
  },
  job_end: { job: "id", exitCode: "number", output: "payload" },
  decision: { action: "text", reasoning: "text", input: "payload" },
  guardrail: { action: "text", allowed: "boolean", intent: "text", reason: "text", call: "id" },
  approval_request: { action: "text", call: "id" },
  retrieval: { source: "text", score: "number", content: "payload" },
  prompt: { text: "text" },
  handoff: { to: "name", context: "payload" },
  compaction: {},
  gap: {},
  check: { kind: ["test", "lint", "typecheck"], exitCode: "number", failures: "number", command: "text" },
  memory: {
    op: ["write", "delete", "snapshot"],
    key: "text",
    contradiction: "boolean",
    entries: "number",
    stale: "number",
  },
  error: { message: "text" },
  heartbeat: {},
  feedback: { score: "fraction", comment: "text" },
};

export const REQUIRED_FIELDS: { [Type in EventType]?: (keyof EventFields[Type] | "run")[] } = {
  user_message: ["text"],
  tool_call: ["tool"],
  job_end: ["job"],
  decision: ["action"],
  guardrail: ["action", "allowed"],
  approval_request: ["action"],
  retrieval: ["source"],
  prompt: ["text"],
  handoff: ["to"],
  check: ["kind", "exitCode"],
  memory: ["op"],
  error: ["message"],
  feedback: ["run", "score"],
};

export const EVENT_TYPES = Object.keys(EVENT_FIELDS) as EventType[];

const KNOWN_TYPES: ReadonlySet<string> = new Set(EVENT_TYPES);

export function isEventType(type: unknown): type is EventType {
  return typeof type === "string" && KNOWN_TYPES.has(type);
}
