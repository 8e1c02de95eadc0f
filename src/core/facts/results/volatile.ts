import { stripTerminalCodes } from "../../events/excerpt.js";
import { hashJson } from "../../events/hash.js";
import { type Json, type JsonObject, parseEmbeddedJson, setOwn } from "../../events/json.js";
import { withoutWeakSecrets } from "../../events/secrets/fingerprints.js";

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const CLOCK = "\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[+-]\\d\\d:?\\d\\d))?";
const TIMESTAMP = new RegExp(
  `\\b(?:${[
    `\\d{4}[-/]\\d\\d[-/]\\d\\d[T _]${CLOCK}`,
    `(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:${MONTH} {1,2}\\d\\d?,?|\\d\\d? ${MONTH})(?: \\d{4},?)? ${CLOCK}`,
    // A bare 00:01:30 is a timer or a position as often as a time of day, but a log line opens with its time.
    "(?<=^\\[?)\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d{1,9})?(?: ?[AP]M)?",
    "(?<=(?:\\bat|[Tt]ime:?) {1,3})\\d\\d?:\\d\\d:\\d\\d(?:[.,]\\d{1,9})?",
  ].join("|")})`,
  "gm",
);
const SPAN = "\\d(?:[\\d.,:]{0,11}\\d)?(?:m[\\d.]{1,9})? ?(?:ms|µs|s|secs?|seconds?|milliseconds?|m|min)\\b";
/** Only a duration that stands where tools state their own timing. "p95: 120ms" and "ETA 30s" are content. */
const OWN_TIMING = new RegExp(
  [
    `\\b(?:passed|failed|errors?|warnings?|skipped|deselected|tests?|ran|finished|done|completed?|built|compiled|executed|fetched|succeeded|successfully|set|results?|packages?|files?|modules?|rows?)\\)?,? (?:in |after |\\()${SPAN}(?: \\([\\d:]{1,9}\\))?`,
    `\\b(?:took|elapsed(?: time)?|(?:wall|total|execution|run|query) ?time|duration)[:=]?[ \\t]{0,12}${SPAN}`,
    `^[ \\t]{0,8}(?:time:|real|user|sys)[ \\t]{1,12}${SPAN}`,
    `\\(${SPAN}\\)(?=\\r?$)|(?<=^(?:ok|FAIL)[ \\t]{1,8}\\S{1,200}[ \\t]{1,8})${SPAN}`,
    `(?<=\\bexit(?: code)?[ :=]{1,2}\\d{1,3}[,;]? (?:in |after )?)${SPAN}`,
    "\\b(?:duration|elapsed|took)_?ms[:= ]{1,2}[\\d.]{1,20}|(?<=^ {0,8}Duration {1,4}\\S{1,12} )\\(.{0,200}\\)",
  ].join("|"),
  "gim",
);
const PROCESS_OR_REQUEST = new RegExp(
  [
    "\\b(?:p[pg]?id|process(?: id| group)?)[\"']?[ :=#]{1,3}\\d{2,9}\\b(?! (?:of|items|rows|files))",
    "/proc/\\d{1,9}(?:/task/\\d{1,9})?|\\(node:\\d{1,9}\\)|\\b(?:at|object) 0x[\\da-f]{6,16}\\b",
    "\\b(?:request|req|trace|correlation|span|ray|chunk)[ _-]?id[\"']?[ :=]{1,3}[\"']?[\\w.:-]{4,100}|\\breq_\\w{8,100}",
    "\\b(?:request|req|trace|correlation|span|ray)[ :=#]{1,3}(?=[a-f-]{0,40}\\d)(?=[\\d-]{0,40}[a-f])[\\da-f-]{8,64}\\b",
    "\\b(?:timestamp|ts|time)[\"']?[ :=]{1,3}1\\d{9}[\\d.]{0,10}",
  ].join("|"),
  "gi",
);
/** What an error gives a person to quote to support. On any other line, a ticket is content. */
const SUPPORT_REFERENCE =
  /(\b(?:error|denied|refused|unauthori[sz]ed|forbidden|unavailable)\b.{0,200}?)\b(?:ticket|ref|reference|incident|(?:error|event|support)(?=[ _-]?id))(?:[ _-]?(?:id|number|no\.?))?[ :=#]{1,3}[a-z_-]{0,20}\d[\w.-]{2,60}/gi;
const TIME_UNIT = "(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)";
const LAPSE = `\\d[\\d.]{0,11} ?${TIME_UNIT}(?: ?\\d{1,2} ?${TIME_UNIT}){0,2}\\b`;
/** Time that has passed. Time that is left, such as "ETA 30s", shows progress. */
const AGE = new RegExp(
  [
    `\\b(?:idle|inactive|age|up(?:time)?|waited|(?:running|waiting|pending|queued|busy|silent) for)(?: for| time)?[ :=]{1,3}${LAPSE}`,
    `\\b${LAPSE} (?:ago|idle|elapsed|old|since)\\b`,
    // Kubernetes ends each row with its age.
    "(?<=\\S {3,40})\\d{1,3}[smhd](?:\\d{1,2}[smh])?(?=\\r?$)",
  ].join("|"),
  "gim",
);
const AGE_HINT = /\d ?(?:[smhd]|ms|sec|min|hour|day)(?:ond|ute)?s?(?![a-z])/gi;
const FIELD_UNIT = "(?:_?in)?_?(?:ms|millis|s|secs?|seconds|mins?|minutes)";
/** A bare `age` or `idle` may be a person's age or a count of workers, so those need a unit. */
const AGE_NAME = `(?:idle|inactive)_?(?:for|time)(?:${FIELD_UNIT})?|uptime(?:${FIELD_UNIT})?|(?:idle|age|waited|(?:running|waiting)_?for)${FIELD_UNIT}|(?:ms|secs?|seconds|minutes|time)_?(?:ago|idle|since\\w{0,30})`;
const AGE_FIELD = new RegExp(`^(?:${AGE_NAME})$`);
const AGE_IN_JSON = new RegExp(`"(?:${AGE_NAME}|age|idle)\\\\?": ?[^,}]{1,40}`, "gi");
const AGE_WORD = /^(?:age|idle)$/;
const LAPSE_ONLY = new RegExp(`^${LAPSE}$`);
/** Matches only the random part of the path. What is below it is content, and so is a numbered file such as part-2.csv. */
const TEMPORARY_PATH =
  /(?:\/tmp|\/var\/folders\/[\w+-]{1,40}\/[\w+-]{1,60}\/T|\\Temp)[/\\]{1,2}(?!(?!te?mp)[a-z]{1,20}[-_]\d{1,3}\.[a-z]{1,5}\b)(?:pytest-of-[\w.-]{1,60}\/)?[\w.-]{1,100}/g;

const VOLATILE_FIELD =
  /^(?:x)?(?:(?:worker|child|parent|server|shell)?p[pg]?id|processid|(?:request|req|trace|correlation|span|ray|chunk)id|timestamp|ts|now|servertime)$/;
const TIME_FIELD = /(?:at|time|timestamp|date)(?:ms)?$/;
const TIMING_FIELD =
  /^(?:duration|elapsed(?:time)?|took|(?:wall|execution|exec|run|query|processing|response|cpu|total)time|timetaken|time(?=ms$))(?:in)?(?:ms|millis|milliseconds|s|secs?|seconds|us|ns)?$/;
const LATENCY_FIELD = /^latency(?:ms|s|seconds)?$/;
const PROCESS_FIELDS = ["stdout", "exitCode", "exit_code"];
const ENVELOPE_FIELD = /^(?:meta|metadata|timing|timings|details|debug|info|extra|error)$/;

interface VolatileRule {
  pattern: RegExp;
  mask: string;
  /** A part of every match that is quick to find. The pattern is tried only on the lines that hold it. */
  hint: RegExp;
}

const RULES: readonly VolatileRule[] = [
  { pattern: TEMPORARY_PATH, mask: "<tmp>", hint: /\/tmp|\/var\/folders|\\Temp/g },
  { pattern: TIMESTAMP, mask: "<time>", hint: /\d:\d\d/g },
  {
    pattern: OWN_TIMING,
    mask: "<timing>",
    hint: /[\d.] ?(?:[mµ]?s|secs?|(?:milli)?seconds?|m|min)\b|duration|elapsed|took/gi,
  },
  {
    pattern: PROCESS_OR_REQUEST,
    mask: "<id>",
    hint: /id["' :=#]|proc|\(node:|t 0x|req|trace|correlation|span|ray|1\d{9}/gi,
  },
  { pattern: SUPPORT_REFERENCE, mask: "$1<id>", hint: /error|denied|refused|unauthori|forbidden|unavailable/gi },
  { pattern: AGE, mask: "<age>", hint: AGE_HINT },
];

/** Equal for results that differ only in timestamps, the tool's own timing, ages, ids of processes and requests, or temporary paths. */
export function resultHash(text: string, ignoredFields: readonly string[]): string {
  return hashJson(stableResult(text, ignoredFields));
}

/** The result without its noise, in a form of which a hash may be stored. */
export function stableResult(text: string, ignoredFields: readonly string[]): Json {
  return withoutWeakSecrets(stableValue(parseEmbeddedJson(text) ?? text, ignoredFields, true));
}

/** Equal for results that show the same ages and idle times. Undefined if it shows none. */
export function agesIn(text: string): string | undefined {
  // JSON holds a text's lines in one.
  const inText = text.search(AGE_HINT) === -1 ? null : text.replace(/\\n|"(?=[,}])/g, "\n").match(AGE);
  const ages = [...(inText ?? []), ...(text.match(AGE_IN_JSON) ?? [])];
  return ages.length === 0 ? undefined : hashJson(ages);
}

/**
 * True only for results whose hashes would differ. No mask reaches beyond its line, so the first line that is not
 * the same in both usually tells, and the rest need not be masked at all.
 */
export function differPlainly(one: string, other: string): boolean {
  const first = stripTerminalCodes(one).trim();
  const second = stripTerminalCodes(other).trim();
  if (/^[[{]/.test(first) || /^[[{]/.test(second)) return false;
  const start = endOfSharedLines(first, second);
  return maskVolatile(lineAt(first, start)) !== maskVolatile(lineAt(second, start));
}

function endOfSharedLines(one: string, other: string): number {
  let shared = 0;
  while (shared < one.length && one.charCodeAt(shared) === other.charCodeAt(shared)) shared++;
  return shared === 0 ? 0 : one.lastIndexOf("\n", shared - 1) + 1;
}

/** The line includes its line break, so that a last line differs from one that others follow. */
function lineAt(text: string, start: number): string {
  return text.slice(start, text.indexOf("\n", start) + 1 || text.length);
}

function stableText(text: string): string {
  const plain = stripTerminalCodes(text).trim();
  // Without a digit, what looks like an id is a word.
  return /\d/.test(plain) ? maskVolatile(plain) : plain.replace(TEMPORARY_PATH, "<tmp>");
}

function maskVolatile(text: string): string {
  return RULES.reduce(applyRule, text);
}

function applyRule(text: string, { pattern, mask, hint }: VolatileRule): string {
  let masked = "";
  let copiedTo = 0;
  for (hint.lastIndex = 0; hint.test(text); hint.lastIndex = copiedTo) {
    const start = text.lastIndexOf("\n", hint.lastIndex - 1) + 1;
    const line = lineAt(text, start);
    masked += text.slice(copiedTo, start) + line.replace(pattern, mask);
    copiedTo = start + line.length;
  }
  return masked + text.slice(copiedTo);
}

/** `isEnvelope`: these fields are the tool's own, so a duration among them is its timing and not its data. */
function stableValue(value: Json, ignoredFields: readonly string[], isEnvelope: boolean): Json {
  if (typeof value === "string") return stableText(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => stableValue(item, ignoredFields, false));
  const fields: JsonObject = {};
  const hasOwnFields = isEnvelope || PROCESS_FIELDS.some((key) => key in value);
  // A latency is what a probe measures, unless it stands beside the id of the request that took so long.
  const hasRequestId = Object.keys(value).some((key) => /^(?:request|req|trace)id$/.test(plainName(key)));
  for (const [key, field] of Object.entries(value)) {
    const name = plainName(key);
    const isUnixTime = typeof field === "number" && field > 1e9 && TIME_FIELD.test(name);
    if (isUnixTime || VOLATILE_FIELD.test(name) || ignoredFields.includes(key)) continue;
    if (AGE_FIELD.test(name) || (AGE_WORD.test(name) && typeof field === "string" && LAPSE_ONLY.test(field))) continue;
    if (hasOwnFields && (TIMING_FIELD.test(name) || (hasRequestId && LATENCY_FIELD.test(name)))) continue;
    // MCP servers wrap their JSON in a text part.
    const wrapped = key === "text" && typeof field === "string" ? parseEmbeddedJson(field, 20) : undefined;
    const isInnerEnvelope = wrapped !== undefined || (isEnvelope && ENVELOPE_FIELD.test(name));
    setOwn(fields, key, stableValue(wrapped ?? field, ignoredFields, isInnerEnvelope));
  }
  return fields;
}

function plainName(key: string): string {
  return key.replace(/[-_]/g, "").toLowerCase();
}
