import { cut } from "../../events/excerpt.js";
import { MASK } from "../../events/secrets/secrets.js";

/** Stands in a pattern for whatever was taken out. */
const BLANK = "…";
const MAX_WORDS = 16;
const MIN_ALIKE_WORDS = 3;
const MIN_CUT_LENGTH = 80;
const MIN_ARGUMENT_LENGTH = 3;
/** This many words in a row that stand in the arguments too are a quotation of them. */
const MIN_QUOTED_WORDS = 4;

/** A name in quotes. A longer quotation is a message that is passed on, and so is an HTTP status. */
const QUOTED = /(?<![\p{L}\d])(["'`“‘])(?![45]\d\d [A-Z])(?:[^\s"'`”’]+ ?){0,2}?["'`”’](?![\p{L}\d])/gu;
/** Database drivers quote the statement, its parameters, and a key as `(name)=(value)`. */
const QUERY =
  /\b(?:select .+? from|insert into|update \S+ set|delete from) .*?(?= - |$)|(?<=\bparams: ).*|(?<=\)=\()[^)]*/gi;
const DATE =
  /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) (?=\d)/g;
/** Code in backticks, of any length. Unix tools close it with an apostrophe, and the line may end inside it. */
const CODE = /(?<!\S)`[^`]*(?:`|'(?!\w)|$)/g;
const MISSING_NAME = /(?<=\b(?:no such [a-z ]{1,20}|not found): |\bgetaddrinfo \w+ )\S+$/i;
const LABELLED_ID = /(?<=(?:(?:\b|_)(?:id|ID|Id|ref)|[a-z]I[dD])["']?(?: ?[:=#] ?| )["']?)[\w-]{4,}|\breq[_-]\w+/g;
const JSON_FIELD = /"([\w.-]+)": ?(?:"((?:[^"\\]|\\.)*)(?:"|$))?/g;
/** The fields of an error that say what went wrong. Any other names what it went wrong for. */
const TELLING_FIELD = /err|message|msg|detail|reason|code|type|status|title|description|cause|exception|text|output/i;
const JSON_TEXT = /(?<=[:,[]")[^"]+(?="[,}\]])/g;
const WORD = /(?!:)[^\s()[\]{}<>,;"'`]+/g;
/** A word with a digit, or an address, a path, a host or a file's name. */
const PARTICULAR = /[\d/\\@]|\w\.[a-z]+[.:]?$|^[a-f]{8,}\b/;
/** The class of an error, or a code of Oracle's or TypeScript's, names its kind although it may have a digit. */
const ERROR_KIND = /(?:Error|Exception|^ORA-\d+|^TS\d{4}):?$/;
const STATUS_LABEL =
  /(?:^|(?:http\S*|status|code|error|failed|respon\w+|returned|answered|received|got)(?: with)?\W{1,3})$/i;
const STATUS = /^[45]\d\d\W?$/;
const REASON_PHRASE = /^ (?:Bad|Unauthorized|Forbidden|Not Found|Conflict|Too Many|Internal|Service|Gateway)\b/;

/**
 * An error line without its particulars: numbers, ids, names in quotes, paths, addresses, and what it echoes of the
 * call's arguments. It is equal for errors that have one cause. An HTTP status stays, since 401 and 503 are two causes.
 */
export function errorPattern(line: string, argsPreview = ""): string {
  // The line may have been cut, at a place that depends on the length of its particulars.
  const whole = asProse(line.replace(/ ?\w*…$/, ""));
  const general = withoutQuotations(withoutArguments(whole, argsPreview), argsPreview)
    .replace(QUERY, BLANK)
    .replace(DATE, "")
    .replace(QUOTED, BLANK)
    .replace(CODE, BLANK)
    .replace(MISSING_NAME, BLANK)
    .replace(LABELLED_ID, BLANK)
    .replace(WORD, (word, at: number, text: string) => {
      const isStatus =
        STATUS.test(word) && (STATUS_LABEL.test(text.slice(0, at)) || REASON_PHRASE.test(text.slice(at + word.length)));
      return isStatus || ERROR_KIND.test(word) || !(PARTICULAR.test(word) || word.includes(BLANK)) ? word : BLANK;
    })
    .replace(/["'`]…["'`]/g, BLANK)
    .replace(/…(?:[\s,:;.-]*…)+/g, BLANK);
  const words = withoutRepeats(general.split(" "));
  return cut(words.slice(0, MAX_WORDS).join(" "), 150);
}

/**
 * Whether two patterns are the same but for one word that one of them has left blank. That happens when an id has no
 * digit, or when an argument happens to be a word of the error. A status or a code in capitals is never such a word.
 */
export function arePatternsAlike(one: string | undefined, other: string | undefined): boolean {
  if (one === undefined || other === undefined || !(one.includes(BLANK) || other.includes(BLANK))) return false;
  // Long particulars leave less of the error before the cut.
  if (Math.min(one.length, other.length) >= MIN_CUT_LENGTH && (one.startsWith(other) || other.startsWith(one)))
    return true;
  const [words, others] = [one.split(" "), other.split(" ")];
  if (words.length !== others.length || words.length < MIN_ALIKE_WORDS) return false;
  const pairs = words.flatMap((word, index) => (word === others[index] ? [] : [`${word} ${others[index]}`]));
  return pairs.length <= 1 && pairs.every((pair) => pair.includes(BLANK) && !/\d|[A-Z]{3}/.test(pair));
}

/** An error in JSON as `status: 503, error: the ledger is locked`, so that its message is no name in quotes. */
function asProse(line: string): string {
  // Python prints the same with single quotes.
  const json = line.includes("{'") ? line.replace(/(?<=[{,:] ?)'|'(?=[:,}])/g, '"') : line;
  if (!json.includes('{"')) return line;
  return json
    .replace(
      JSON_FIELD,
      (_, key: string, text = "") => `${key}: ${text && !TELLING_FIELD.test(key) ? BLANK : unescaped(text)}`,
    )
    .replace(/,(?=\w+: )/g, ", ")
    .replace(/[{}]/g, "");
}

/** A program that complains once for each of its inputs has one cause, however many they are. */
function withoutRepeats(words: string[]): string[] {
  const period = words.findIndex(
    (_, start) => start > 0 && words.slice(start).every((word, index) => word === words[index]),
  );
  return period === -1 ? words : words.slice(0, period);
}

/** A long argument, such as the text that an edit looks for, is echoed only in part and with its lines joined. */
function withoutQuotations(line: string, argsPreview: string): string {
  const args = unescaped(argsPreview);
  const words = line.split(" ");
  const kept = [...words];
  for (let end = MIN_QUOTED_WORDS; end <= words.length; end++) {
    const start = end - MIN_QUOTED_WORDS;
    // If the arguments are cut, nothing tells where the quotation ends.
    if (args.includes(words.slice(start, end).join(" ")))
      kept.fill(BLANK, start, args.endsWith(BLANK) ? undefined : end);
  }
  return kept.every((word) => word === BLANK) ? line : kept.join(" ");
}

function withoutArguments(line: string, argsPreview: string): string {
  // A preview may be cut in the middle of its JSON, so its texts are matched and not parsed.
  const texts = argsPreview.startsWith("{") ? (argsPreview.match(JSON_TEXT) ?? []) : [argsPreview];
  const echoed = texts
    .map((text) => unescaped(text).trim())
    .filter((text) => text.length >= MIN_ARGUMENT_LENGTH && text !== line && text !== MASK && line.includes(text))
    .sort((one, other) => other.length - one.length);
  return echoed.reduce((rest, text) => {
    const escaped = text.replace(/[$()*+.?[\\\]^{|}/]/g, "\\$&");
    return rest.replace(new RegExp(`(?<!\\w)${escaped}(?!\\w)`, "g"), BLANK);
  }, line);
}

/** JSON text as an error line shows it: without escapes, and with its lines joined. */
function unescaped(json: string): string {
  return json.replace(/(?:\\[nrt]|\s)+/g, " ").replace(/\\(.)/g, "$1");
}
