import { join } from "node:path";
import type { JsonObject } from "../../../core/events/json.js";
import { slide } from "../../../core/facts/bounded.js";
import { claudeToolResult } from "../../../traces/readers/coding-agents/claude-code-tools.js";
import { asId, asObject, asObjects, asString, at, contentText } from "../../../traces/readers/fields.js";
import { readResponseFields } from "../../../traces/readers/model-apis/anthropic-blocks.js";
import type { ResponseFields } from "../../../traces/readers/model-output.js";
import type { HookEvent } from "../dialect.js";
import { fileStats, isTooFarBehind, newRecords } from "./transcript.js";

/** How far the hook has read the transcript of the main agent, and of each subagent. */
export interface TranscriptNotes {
  marks?: Mark[];
}

interface Mark {
  subagent?: string;
  offset: number;
  /** The calls with a result that were read while a batch was under way. */
  answered?: string[];
  /** The latest response that was counted, and its output so far. */
  counted?: { key: string; output: number };
  /** Output that a response gained after it was counted. It is counted with the next. */
  lateOutput?: number;
}

const MAX_TRANSCRIPTS = 100;
const MAX_CALLS = 100;
/** While a batch is under way, the transcript may hold a result of which only the batch's end will tell. */
const BETWEEN_BATCHES: HookEvent["kind"][] = ["batchEnd", "reply", "prompt"];

/**
 * What the transcript has gained: the tokens of responses, and the calls by which the session finds those whose hooks
 * were killed or never fired.
 */
export function transcribedEvents(
  { kind, subagent }: HookEvent,
  payload: JsonObject,
  notes: TranscriptNotes,
): HookEvent[] {
  const main = asString(payload.transcript_path);
  if (main === undefined) return [];
  notes.marks ??= [{ offset: fileStats(main)?.size ?? 0 }];
  if (kind !== "call" && !BETWEEN_BATCHES.includes(kind)) return [];
  const mark: Mark = notes.marks.find((each) => each.subagent === subagent) ?? { subagent, offset: 0 };
  notes.marks = notes.marks.filter((each) => each !== mark);
  slide(notes.marks, mark, MAX_TRANSCRIPTS);
  const path = subagent ? join(main.replace(/\.jsonl$/, ""), "subagents", `agent-${subagent}.jsonl`) : main;
  const skipped: HookEvent[] = isTooFarBehind(path, mark) ? [{ kind: "gap", subagent }] : [];
  const records = newRecords(path, mark).map(([record]) => record);
  const usages = usagesIn(records, mark).map((usage): HookEvent => ({ kind: "usage", subagent, usage }));
  const answered = records
    .flatMap((record) => asObjects(at(record.message, "content")))
    .flatMap((block) => (block.type === "tool_result" && hasRun(block) ? (asId(block.tool_use_id) ?? []) : []));
  const ids = [...(mark.answered ?? []), ...answered];
  mark.answered = kind === "call" ? ids.slice(-MAX_CALLS) : undefined;
  return kind === "call"
    ? [...skipped, ...usages]
    : [...skipped, ...usages, { kind: "transcribedCalls", subagent, ids }];
}

/** A response has a record for each of its blocks, and each repeats the usage that is known by then. */
function usagesIn(records: readonly JsonObject[], mark: Mark): ResponseFields[] {
  const latest = new Map<string, ResponseFields>();
  for (const record of records) {
    const message = record.type === "assistant" ? asObject(record.message) : undefined;
    const { finishReason, ...usage } = readResponseFields(message ?? {});
    const key = `${asId(message?.id ?? record.uuid)} ${asId(record.requestId)}`;
    if (usage.inputTokens || usage.outputTokens) latest.set(key, usage);
  }
  return [...latest].flatMap(([key, usage]) => {
    const { counted, lateOutput = 0 } = mark;
    const output = usage.outputTokens ?? 0;
    const isCounted = key === counted?.key;
    mark.lateOutput = isCounted ? lateOutput + Math.max(0, output - counted.output) : undefined;
    mark.counted = { key, output };
    return isCounted ? [] : { ...usage, outputTokens: output + lateOutput };
  });
}

/** A call that was refused or invalid did nothing, and not all of its hooks fire. */
function hasRun(result: JsonObject): boolean {
  if (result.is_error !== true) return true;
  const shown = contentText(result.content);
  return !shown?.startsWith("<tool_use_error>") && !claudeToolResult("", shown, true).blocked;
}
