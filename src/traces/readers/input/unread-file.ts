import { excerpt } from "../../../core/events/excerpt.js";
import { isObject } from "../../../core/events/json.js";
import type { Diagnostic } from "../consumer.js";
import type { TraceRecord } from "../format.js";
import { describeUnread, findToolUse } from "../unread-tools.js";
import { hasRecordLogName, hasTraceName } from "./file-names.js";
import type { FoundFile } from "./find-files.js";
import { otherFormatOf } from "./other-formats.js";
import { describeOwnOutput, describeOwnReport } from "./own-outputs.js";
import type { Fault } from "./record.js";

/** What is known of a file that no format took. */
interface UnreadFile extends FoundFile {
  opening: string;
  records: TraceRecord[];
  faults: Fault[];
}

/** Keys and values that traces have, and settings and manifests do not. */
const TRACE_WORDS =
  /["'](?:role|tool_calls?|tool_result|run_start|resourceSpans|sessionId|trajectory|exit_status|step_id|event_type)["']/;

/** A file that was not read is either a problem or skipped. */
type Judgement = { problem: Diagnostic } | { skipped: Diagnostic; warning?: Diagnostic };

export function judgeUnread(file: UnreadFile): Judgement {
  const { path: source, named, opening, records, faults } = file;
  const refusal = faults.find((fault) => fault.kind === "refused");
  const [first] = faults;
  const isLog = hasRecordLogName(source);
  const mayBeTrace = hasTraceName(source) || /^\s*[{[]/.test(opening);
  const hasTraceWords = TRACE_WORDS.test(opening) && mayBeTrace;
  const about = ({ kind, ...fault }: Fault): Diagnostic => ({ source, ...fault });
  const judged = (diagnostic: Diagnostic, isProblem: boolean, isWorthWarning = false): Judgement =>
    isProblem ? { problem: diagnostic } : { skipped: diagnostic, warning: isWorthWarning ? diagnostic : undefined };

  const own = describeOwnOutput(records[0]?.value) ?? describeOwnReport(opening);
  // In a folder, a report often lies beside the traces that it is about.
  if (own) return judged({ source, message: `not a trace, but ${own}` }, named);
  if (refusal) return judged(about(refusal), named || hasTraceName(source) || hasTraceWords);
  if (first && (hasTraceWords || (isLog && records.length === 0))) {
    const isJustBegun = !named && /\.(?:jsonl|ndjson)\b/i.test(source) && faults.every(({ kind }) => kind === "cut");
    return judged(about(first), !isJustBegun, true);
  }
  const [record] = records;
  if (record === undefined) {
    if (first) return judged({ ...about(first), message: `not a trace: ${first.message}` }, named);
    const message = opening.trim() === "" ? "the file is empty" : "the file holds no records";
    return judged({ source, message }, named, isLog);
  }
  const other = otherFormatOf(opening);
  const kind = other ? `it seems to be ${other}, which Telltale does not read` : "not a trace in a known format";
  for (const { value, place } of named || mayBeTrace ? records : []) {
    const toolUse = findToolUse(value);
    if (toolUse) return { problem: { source, ...place, message: `${kind}; ${describeUnread(toolUse)}` } };
  }
  const advice = named && !other ? "; if it is one, name its format with --from" : "";
  return judged({ source, message: kind + firstKeys(record) + advice }, named);
}

function firstKeys({ value }: TraceRecord): string {
  const keys = isObject(value) ? excerpt(Object.keys(value).slice(0, 6).join(", "), 80) : "";
  return keys ? ` (its first record has the keys ${keys})` : "";
}
