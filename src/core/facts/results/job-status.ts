import { stripTerminalCodes } from "../../events/excerpt.js";
import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";

/** What an answer says of the job that was asked about. */
export type JobStatus = "pending" | "finished";

const PENDING =
  "(?:pending|queued|running|in[ _-]?progress|processing|waiting|scheduled|started|Init:\\S{1,20}|(?:start|build|deploy|provision|initiali[sz]|(?:container)?creat|work|activat|validat|terminat|updat|finaliz)ing|not[ _-]ready|busy)";
/** "success" and "ok" are left out: they say as often that the question was understood. */
const FINISHED = "(?:done|completed?|finished|succeeded|failed|cancell?ed|exited)";
const IS_PENDING = new RegExp(`^(?:\\w{1,30}_)?${PENDING}$`, "i");
const IS_FINISHED = new RegExp(`^${FINISHED}$`, "i");
const STATUS_FIELD = /^(?:\w{0,20}(?:status|state)|phase|bucket)$/i;
const LABELLED = /^[ \t<]{0,8}(?:\w{1,20} )?(?:status|state|phase)[:=>] ?([\w -]{1,30})/gim;
const PENDING_CELL = new RegExp(`\\w(?:\\t| {2,40}| \\| )${PENDING}(?:\\t| {2}| \\||\\r?$)`, "im");
/** A line of its own, or a few words such as "Job 7 is still running". */
const SAYS_PENDING = new RegExp(
  `(?:^|\\w: )${PENDING}(?: \\(|\\)|\\.{0,3}…?\\r?$)|\\b(?:still|is|are|currently) ${PENDING}\\b|\\bnot (?:yet )?(?:ready|finished|done|complete)\\b`,
  "im",
);
/** A longer answer may be a document that holds such words, or a record that happens to be pending, as an order is. */
export const SHORT_ANSWER_CHARS = 400;
const MAX_TABLE_CHARS = 4000;
const MAX_JSON_CHARS = 20_000;
const MAX_DEPTH = 3;

/** Of several jobs in one answer, any that is pending is worth the wait. */
export function readJobStatus(text: string): JobStatus | undefined {
  if (text.length > MAX_JSON_CHARS) return undefined;
  const fields = parseEmbeddedJson(text);
  if (fields !== undefined) return statusOfFields(fields, 0);
  if (text.length > MAX_TABLE_CHARS) return undefined;
  const plain = stripTerminalCodes(text);
  if (IS_PENDING.test(plain.trim().replaceAll('"', ""))) return "pending";
  const isShort = plain.length <= SHORT_ANSWER_CHARS;
  const labelled = [...plain.matchAll(LABELLED)].map(([, value = ""]) => statusOfWord(value.trim()));
  if (labelled.includes("pending") || PENDING_CELL.test(plain) || (isShort && SAYS_PENDING.test(plain)))
    return "pending";
  return isShort && labelled.length === 1 ? labelled[0] : undefined;
}

function statusOfFields(value: Json, depth: number): JobStatus | undefined {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return undefined;
  let own: JobStatus | undefined;
  if (isObject(value)) {
    if (value.done === false || value.ready === false) return "pending";
    // MCP servers wrap their answer in a text part.
    if (value.type === "text" && typeof value.text === "string") return readJobStatus(value.text);
    for (const [name, field] of Object.entries(value)) {
      own ??= typeof field === "string" && STATUS_FIELD.test(name) ? statusOfWord(field) : undefined;
    }
  }
  // The outer status may be that of the request. A list of finished jobs may be watched for the next to appear.
  return Object.values(value).some((inner) => statusOfFields(inner, depth + 1) === "pending") ? "pending" : own;
}

function statusOfWord(word: string): JobStatus | undefined {
  return IS_PENDING.test(word) ? "pending" : IS_FINISHED.test(word) ? "finished" : undefined;
}
