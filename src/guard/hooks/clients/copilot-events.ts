import type { JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { slide } from "../../../core/facts/bounded.js";
import { COPILOT_FINISH_TOOL, copilotUsage } from "../../../traces/readers/coding-agents/copilot/tools.js";
import { asId, asObjects, asString, at } from "../../../traces/readers/fields.js";
import type { HookEvent } from "../dialect.js";
import { fileStats, isTooFarBehind, lastRecords, newRecords, recordAt, type Span } from "./transcript.js";

// Reads what Copilot CLI's payloads leave out from the session's events.jsonl.

export interface EventsNotes {
  offset?: number;
  /** The calls that the transcript shows as started and not yet complete. */
  started?: (Span & { id?: string })[];
  /** Results that hooks have reported and the transcript does not show yet. It is negative if a hook was missed. */
  resultsAhead?: number;
}

const MAX_STARTED_CALLS = 200;
const MAX_WAIT_MS = 1500;
const POLL_MS = 20;

/** The client writes its transcript a moment late. Gives whether it has come up to this time. */
export function awaitTranscript(path: string, time: number): boolean {
  for (let waited = 0; waited < MAX_WAIT_MS && fileStats(path); waited += POLL_MS) {
    if (lastRecords(path).some(({ timestamp }) => Date.parse(String(timestamp)) >= time)) return true;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  return false;
}

export function withTranscript(hookEvent: HookEvent, payload: JsonObject, notes: EventsNotes): HookEvent[] {
  const path = String(payload.transcript_path);
  if (!fileStats(path)) return [hookEvent];
  const hasSkipped = isTooFarBehind(path, notes);
  const records = newRecords(path, notes);
  const earlier: HookEvent[] = records.flatMap(([record, span]) =>
    readRecord(record, span, path, notes).map((each) => ({ ...each, subagent: asId(record.agentId) })),
  );
  const { kind, subagent } = hookEvent;
  if (hasSkipped || (notes.resultsAhead ?? 0) < 0) {
    notes.resultsAhead = 0;
    earlier.push({ kind: "gap" }, ...(subagent ? [{ kind: "gap", subagent } as const] : []));
  }
  if (kind === "result") notes.resultsAhead = (notes.resultsAhead ?? 0) + 1;
  if (subagent !== undefined) return [...earlier, hookEvent];
  if (hookEvent.kind === "reply" && payload.isCurrent)
    return [...earlier, { ...hookEvent, text: replyIn(lastRecords(path)) }];
  if (kind !== "prompt" && kind !== "sessionEnd") return [...earlier, hookEvent];
  // The transcript shows every interrupt and failure, so a prompt in a run that is still open only steers that run.
  return [...earlier, ...failureIn(records.map(([record]) => record)), { ...hookEvent, turn: "open" }];
}

function readRecord({ type, data, agentId }: JsonObject, span: Span, path: string, notes: EventsNotes): HookEvent[] {
  const id = asId(at(data, "toolCallId"));
  notes.started ??= [];
  switch (type) {
    case "session.usage_record":
      return [
        { kind: "usage", usage: { model: asString(at(data, "usage", "model")), ...copilotUsage(at(data, "usage")) } },
      ];
    case "tool.execution_start":
      slide(notes.started, { ...span, id }, MAX_STARTED_CALLS);
      return [];
    case "tool.execution_complete": {
      const start = notes.started.find((each) => each.id === id);
      notes.started = notes.started.filter((each) => each !== start);
      const code = at(data, "error", "code");
      if (code === "denied" || code === "rejected")
        return refusal(start && recordAt(path, start), asString(at(data, "error", "message")));
      notes.resultsAhead = (notes.resultsAhead ?? 0) - 1;
      return [];
    }
    case "system.notification": {
      const job = asId(at(data, "kind", "shellId"));
      return job ? [{ kind: "jobEnd", end: { job, exitCode: readNumber(at(data, "kind", "exitCode")) } }] : [];
    }
    case "session.error":
      return [{ kind: "modelError", message: asString(at(data, "message")) ?? "error" }];
    case "subagent.failed":
      return agentId ? [{ kind: "cutShort", status: "error", error: asString(at(data, "error")) }] : [];
    case "abort":
      return [{ kind: "cutShort", status: "cancelled" }];
    default:
      return [];
  }
}

/** No hook fires after a call that a person or a rule refused. The guard's own denials are recorded already. */
function refusal(start: JsonObject | undefined, output: string | undefined): HookEvent[] {
  const tool = asString(at(start, "data", "toolName"));
  if (tool === undefined || output?.includes("hook: Telltale ")) return [];
  return [{ kind: "result", use: { tool, args: at(start, "data", "arguments") }, result: { output, blocked: true } }];
}

/** A response may be split into several messages. */
function replyIn(records: JsonObject[]): string | undefined {
  const own = records.filter(({ agentId }) => agentId === undefined);
  const start = own.findLastIndex(({ type }) => type === "assistant.turn_start");
  const messages = own.slice(start + 1).filter(({ type }) => type === "assistant.message");
  const calls = messages.flatMap(({ data }) => asObjects(at(data, "toolRequests")));
  if (calls.length > 0 || messages.length === 0)
    return asString(
      at(
        calls.find(({ name }) => name === COPILOT_FINISH_TOOL),
        "arguments",
        "summary",
      ),
    );
  return messages.flatMap(({ data }) => asString(at(data, "content")) || []).join("\n");
}

function failureIn(records: JsonObject[]): HookEvent[] {
  const last = records.findLast(
    ({ type, agentId }) => !agentId && (type === "session.error" || type === "assistant.message"),
  );
  if (last?.type !== "session.error") return [];
  return [{ kind: "cutShort", status: "error", error: asString(at(last.data, "message")) }];
}
