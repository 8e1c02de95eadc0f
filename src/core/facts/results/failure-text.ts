import { stripTerminalCodes } from "../../events/excerpt.js";
import { isObject, parseEmbeddedJson } from "../../events/json.js";
import { bothEnds } from "../text/words.js";

const OPENING_CHARS = 400;
const HTTP_REASON =
  "(?:bad request|unauthori[sz]ed|forbidden|not found|too many requests|internal server error|bad gateway|service unavailable|gateway time-?out)";

/** How a message starts when it reports a failure. "Error handling in Rust" and "Errors: 0" do not start so. */
const FAILURE_START = new RegExp(
  `^(?:${[
    "(?:error|err|fatal|exception|failure|failed|panic)(?:\\s?[:!\\]>](?!\\s*(?:0|none|null|nil|false)\\b)|\\.?$| - |\\[| \\(?\\d| code\\b)",
    "(?:error|exception) (?:while|when|during|occurred|from|in thread|(?!handling|logging|reporting|tracking|monitoring)[a-z]+ing)\\b",
    "(?:an? )?(?:\\w+ )?(?:error|exception) (?:has )?occurred",
    "(?:uncaught |unhandled )?[\\w.$]{1,80}(?:error|exception)(?::\\s|:$| \\[|$)",
    "traceback \\(most recent call",
    "(?:failed|unable) to\\b|(?:could ?not|couldn't|cannot|can't) [a-z]",
    "(?:(?:\\w+ ){1,2})(?:error|failed)(?::\\s(?!\\s*(?:0|none|null)\\b)|\\.?$| with\\b| because\\b)",
    "npm err|tool_use_error|curl: \\(\\d|(?:killed|aborted|terminated)$",
    `(?:http(?:/[\\d.]+)? (?:error )?[45]\\d\\d\\b|[45]\\d\\d:? ${HTTP_REASON})`,
  ].join("|")})`,
  "i",
);
/** Phrases that are a failure in a short message, but mere content in a document. */
const FAILURE_PHRASE = new RegExp(
  `\\b(?:${[
    "not found|no such (?:file|directory|table|column|host|\\w+$)|does(?: not|n't) exist",
    "(?:permission|access) (?:is )?denied|not (?:permitted|authori[sz]ed)|connection (?:refused|reset)",
    "socket hang up|no route to host|no space left|(?:network|host) (?:is )?unreachable|(?:service|temporarily) unavailable",
    "^too many requests|^time-?out (?:after|of|while|exceeded)|authentication failed",
    "timed out|(?:rate limit|quota|deadline) exceeded|rate.limited|failed to|segmentation fault",
    `^(?:${HTTP_REASON}|time-?out)\\.?$|^invalid \\w`,
  ].join("|")})`,
  "i",
);
const ERRNO =
  /\bE(?:CONN(?:REFUSED|RESET|ABORTED)|TIMEDOUT|NOTFOUND|NOENT|ACCES|PERM|PIPE|HOSTUNREACH|ADDRINUSE|AI_AGAIN)\b/;
/** Source code, a comment, a heading, a numbered listing, a search hit or a dated log line. */
const QUOTED_CONTENT =
  /^(?:\/\/|\/\*|#|--|\* |"""|\d{1,7}[:\t→|]|\s{1,8}\d{1,7}[\t→]|[\w./-]{1,200}:\d+:|\[?\d{4}-\d\d-\d\d|(?:import|from|export|class|def|function|const|let|var|if|throw|raise|return|package|except|catch)\s)|[;{]$/;
/** Failure phrases that report no failure: they have a count of zero, or stand in a question. */
const NO_REPORT =
  /\b0 (?:\w{1,20} ){0,2}(?:not found|timed out|failed to)|(?:timed out|not found|invalid \w{1,20}): 0\b(?!\.\d)|^(?:how|why|what) .*/gi;
const LEADING_MARKS = /^[^\p{L}\p{N}]{1,6}/u;
const PAGE_FIELD = /total|count|page|limit|offset|cursor|next|more|query|took|^(?:q|ok|success|status)$/i;
const GOOD_NEWS =
  /^(?:no|0|zero|without)\s(?!such|route to|space left)|\b(?:errors?|issues?|problems?|failures?) (?:were |was )?not found/i;

/** Whether a result's text reports a failure. Only its opening counts: further down it is content. */
export function readsAsFailure(text: string): boolean {
  const opening = stripTerminalCodes(text.slice(0, 2 * OPENING_CHARS)).trimStart();
  const lines = opening.slice(0, OPENING_CHARS).split("\n", 3);
  const first = (lines[0] ?? "").trimEnd();
  if (QUOTED_CONTENT.test(first) || GOOD_NEWS.test(first)) return false;
  if (startsAsFailure(first) || lines.some((line) => line.startsWith("Traceback (most recent call"))) return true;
  // A line that ends in a colon only introduces the message.
  const message = first.endsWith(":") ? (lines[1] ?? "").trim() : first;
  if (QUOTED_CONTENT.test(message)) return false;
  if (message !== first && startsAsFailure(message)) return true;
  const isShort = opening.length <= OPENING_CHARS && message.length <= 250;
  return ERRNO.test(message) || (isShort && FAILURE_PHRASE.test(message.replace(NO_REPORT, "")));
}

/** The message may follow a symbol, or the name of the program: "git: fatal: ...". */
function startsAsFailure(line: string): boolean {
  const message = line.replace(LEADING_MARKS, "");
  if (FAILURE_START.test(message)) return true;
  const speaker = /^[\w./ -]{1,60}: /.exec(message);
  return (
    speaker !== null && /^(?:error|fatal|\w{1,40}(?:error|exception)):(?:\s|$)/i.test(message.slice(speaker[0].length))
  );
}

/** A failure that may pass by itself: a timeout, 429, 5xx, or a lock that another holds. */
export function readsAsTransient(text: string): boolean {
  return /timed?[ _-]?out|(?:acquir\w{1,3}|get|obtain) (?:\w{1,10} ){0,2}lock|is locked|deadline exceeded|rate.?limit|too many requests|overloaded|(?:service|temporarily) unavailable|bad gateway|internal server error|(?:^|http\S{0,4} |status\D{0,10}|error\W{0,4}|code\W{0,4}|(?:returned|responded with|replied with|received|got) (?:an? )?)(?:429|5\d\d)\b/i.test(
    text.slice(0, OPENING_CHARS),
  );
}

/** Nothing answers at the address yet, as while a service starts. */
export function readsAsUnreachable(text: string): boolean {
  return /connection (?:was )?(?:refused|reset)|ECONN(?:REFUSED|RESET)|ERR_CONNECTION_(?:REFUSED|RESET)|(?:could ?not|couldn't|cannot|can't|failed to|unable to) connect|empty reply from server|no response|starting up|waiting to start|is loading|not (?:yet )?ready|(?:accept|reject)ing connections|service unavailable|bad gateway|(?:http\S{0,4} |status\D{0,10}|error\W{0,4})50[23]\b|^(?:000|50[23])\s*$/i.test(
    bothEnds(text, OPENING_CHARS),
  );
}

/** Someone has to act before this call can work: log in, grant a right, or mend the command or the code. */
export function readsAsLasting(text: string): boolean {
  return /not (?:logged|signed) in|log ?in|authenticat|unauthori[sz]ed|forbidden|(?:permission|access) (?:is |was )?(?:denied|refused)|credentials?|\b40[13]\b|\binvalid\b|expired|command not found|usage:|unknown (?:flag|option|command)|unrecognized|syntax|Traceback|no such (?:job|task|run|process)/i.test(
    bothEnds(text, OPENING_CHARS),
  );
}

/** The caller lacks the right, whatever it asks for. */
export function readsAsDenied(text: string): boolean {
  return /unauthori[sz]ed|forbidden|(?:permission|access) (?:is |was )?(?:denied|refused)|\bnot (?:allowed|permitted|authori[sz]ed)|outside (?:of )?(?:the )?(?:allowed|workspace|sandbox)|read-only file system|\bE(?:ACCES|PERM|ROFS)\b|AccessDenied/i.test(
    bothEnds(text, OPENING_CHARS),
  );
}

/** What was looked for is not there, or the command said no by its exit code alone. */
export function readsAsAbsent(text: string): boolean {
  return text.length <= OPENING_CHARS && /^\s*$|no such file|\bno \w+ (?:reported|yet)/i.test(text);
}

/** The tool would not run the command, by a rule of its own or for want of approval. */
export function readsAsRefusal(text: string): boolean {
  return (
    text.length <= OPENING_CHARS &&
    /\bcommands?\b[^.\n]{0,100}\b(?:not (?:permitted|allowed|approved|in the allow)|(?:requires?|needs?) (?:\w{1,20} )?(?:approval|confirmation))|\bcommand (?:was |is |has been )?(?:blocked|denied|rejected|refused)|\b(?:denied|rejected|blocked|declined) by (?:the )?(?:user|policy|sandbox|operator)/i.test(
      text,
    )
  );
}

/** The thing that was looked for is not there. */
export function readsAsNotFound(text: string): boolean {
  if (text.length > OPENING_CHARS) return false;
  return (
    isEmptyListing(text) ||
    /not[ _]found|"(?:found|exists|available|in_?stock)":\s?false|\bnothing (?:was )?(?:found|match)|(?:could ?not|couldn't|cannot|can't|unable to) find|\bno (?:such|results?|match|\w+ (?:found|match))|\b0 (?:results|matches)|out[ _]of[ _]stock|sold out|discontinued|(?:not |(?<!service )un)available|does(?: not|n't) exist|\b404\b|^\[\s*\]$/i.test(
      text,
    )
  );
}

/** A page of results without any: `{ "total": 0, "page": 1, "items": [] }`. A product with no reviews is none. */
function isEmptyListing(text: string): boolean {
  const listing = /\[\s*\]/.test(text) ? parseEmbeddedJson(text) : undefined;
  if (!isObject(listing)) return false;
  const content = Object.entries(listing).filter(([name, value]) => Array.isArray(value) || !PAGE_FIELD.test(name));
  return content.length === 1 && content.every(([, value]) => Array.isArray(value) && value.length === 0);
}
