import { join } from "node:path";
import type { JsonObject } from "../../../core/events/json.js";
import { slide } from "../../../core/facts/bounded.js";
import { claudeToolResult } from "../../../traces/readers/coding-agents/claude-code-tools.js";
import { asId, asObjects, asString, at, contentText } from "../../../traces/readers/fields.js";
import type { HookEvent } from "../dialect.js";
import { fileStats, isTooFarBehind, newRecords } from "./transcript.js";

/** How far the hook has read the transcript of the main agent, and of each subagent. */
export interface TranscriptNotes {
  marks?: { subagent?: string; offset: number }[];
}

const MAX_TRANSCRIPTS = 100;
/** While a batch is under way, the transcript may hold a result of which only the batch's end will tell. */
const BETWEEN_BATCHES: HookEvent["kind"][] = ["batchEnd", "reply", "prompt"];

/** The calls that the transcript has gained, by which the session finds those whose hooks were killed or never fired. */
export function transcribedCalls(
  { kind, subagent }: HookEvent,
  payload: JsonObject,
  notes: TranscriptNotes,
): HookEvent[] {
  const main = asString(payload.transcript_path);
  if (main === undefined) return [];
  notes.marks ??= [{ offset: fileStats(main)?.size ?? 0 }];
  if (!BETWEEN_BATCHES.includes(kind)) return [];
  const mark = notes.marks.find((each) => each.subagent === subagent) ?? { subagent, offset: 0 };
  notes.marks = notes.marks.filter((each) => each !== mark);
  slide(notes.marks, mark, MAX_TRANSCRIPTS);
  const path = subagent ? join(main.replace(/\.jsonl$/, ""), "subagents", `agent-${subagent}.jsonl`) : main;
  const skipped: HookEvent[] = isTooFarBehind(path, mark) ? [{ kind: "gap", subagent }] : [];
  const ids = newRecords(path, mark)
    .flatMap(([record]) => asObjects(at(record.message, "content")))
    .flatMap((block) => (block.type === "tool_result" && hasRun(block) ? (asId(block.tool_use_id) ?? []) : []));
  return [...skipped, { kind: "transcribedCalls", subagent, ids }];
}

/** A call that was refused or invalid did nothing, and not all of its hooks fire. */
function hasRun(result: JsonObject): boolean {
  if (result.is_error !== true) return true;
  const shown = contentText(result.content);
  return !shown?.startsWith("<tool_use_error>") && !claudeToolResult("", shown, true).blocked;
}
