import { excerpt } from "../../../core/events/excerpt.js";
import { isObject } from "../../../core/events/json.js";
import type { Diagnostic } from "../consumer.js";
import type { TraceRecord } from "../format.js";
import { hasRecordLogName, hasTraceName } from "./file-names.js";
import type { FoundFile } from "./find-files.js";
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

/** The problem or warning about a file that was not read. One that is plainly no trace gets neither. */
export function judgeUnread(file: UnreadFile): { problem?: Diagnostic; warning?: Diagnostic } {
  const { path: source, named, opening, records, faults } = file;
  const refusal = faults.find((fault) => fault.kind === "refused");
  const [first] = faults;
  const isLog = hasRecordLogName(source);
  const hasTraceWords = TRACE_WORDS.test(opening) && (hasTraceName(source) || /^\s*[{[]/.test(opening));
  const about = ({ kind, ...fault }: Fault): Diagnostic => ({ source, ...fault });

  if (refusal) return named || hasTraceName(source) || hasTraceWords ? { problem: about(refusal) } : {};
  if (first === undefined && records.length === 0) {
    const empty = { source, message: opening.trim() === "" ? "the file is empty" : "the file holds no records" };
    if (named) return { problem: empty };
    return isLog ? { warning: empty } : {};
  }
  if (first && (hasTraceWords || (isLog && records.length === 0))) {
    const isJustBegun = !named && /\.(?:jsonl|ndjson)\b/i.test(source) && faults.every(({ kind }) => kind === "cut");
    return isJustBegun ? { warning: about(first) } : { problem: about(first) };
  }
  if (!named) return {};
  if (records[0]) return { problem: { source, message: unknownFormat(records[0]) } };
  return { problem: first && { ...about(first), message: `not a trace: ${first.message}` } };
}

function unknownFormat({ value }: TraceRecord): string {
  const keys = isObject(value) ? excerpt(Object.keys(value).slice(0, 6).join(", "), 80) : "";
  const seen = keys ? ` (its first record has the keys ${keys})` : "";
  return `not a trace in a known format${seen}; if it is one, name its format with --from`;
}
