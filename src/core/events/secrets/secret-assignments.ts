import { hasNameStem, isSecretField, kindOfName, looksLikeSecret, NAME_STEM, type NameKind } from "./secret-names.js";
import {
  blockAfter,
  endOfBare,
  endOfBrackets,
  endOfQuoted,
  indentationAt,
  indexFrom,
  LINE_BREAK,
  LINE_NUMBER,
  lengthAt,
  PASSWORD_LIKE_CODE,
  takesLiteral,
} from "./secret-values.js";
import { beginsPhrase, endOfSpoken, introducesPassword, LINKING_WORDS } from "./spoken-secrets.js";

/** JSON within JSON puts backslashes before quotes. */
const QUOTE = String.raw`\\{0,7}["']`;
const ASSIGNS = String.raw`(?:${QUOTE}\]?)?[ \t]{0,16}(?::=|=>|[:=])`;
/** A line break, and the file name or line number that grep or a file viewer puts before the next line. */
const NEW_LINE = String.raw`${LINE_BREAK}(?:[^\s\\]{1,200}[-:]|[-+]|${LINE_NUMBER})`;
/** What may stand between a secret's name and its value. */
const OPERATORS = [
  // The name is itself a value, as in Kubernetes' `name: API_KEY`, and the next field holds the secret.
  String.raw`((?:(?:[^A-Za-z]|\\[nrt]){1,60}|(?:${QUOTE})?,?${NEW_LINE} {1,60}(?:${QUOTE})?)(?:Parameter)?value${ASSIGNS})`,
  // A label in Markdown has its closing marks before or after the colon.
  String.raw`(?:\*\*|\x60):|:\*\*(?= )`,
  ASSIGNS,
  `(${QUOTE}, ?(?=b?${QUOTE}))`,
  `(${LINKING_WORDS})`,
  String.raw`((?<=password|(?:[-_]|ENV )\w{1,24})(?:[ \t]|\((?=')))`,
];
/** What opens a value and is no part of it: a backtick, or the letter before a string of bytes or of escapes. */
const PREFIX = String.raw`(?:\x60(?=\w)|[bE](?=${QUOTE}[^\s,)}\]]))?`;
/**
 * The end of a name from its stem on, an operator, and the quote that opens the value. `readAssignment` names the
 * groups, because names in the pattern slow down the masking of a text with many secrets.
 */
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME_STEM}[\w-]{0,40})(?![\w-])(?:${OPERATORS.join("|")})[ \t]{0,16}${PREFIX}(${QUOTE})?`,
  "gi",
);
const NAME_CHARACTER = /[\w.-]/;

/** Only a header, a flag or a variable is followed by its value in a list. Other names are followed by more names. */
export const PAIRED_NAME = /^(?:--?[\w-]+|\w+-[\w-]+|[Aa]uthorization|[Cc]ookie)$/;
const NETRC_GAP = String.raw`(?:\s|\\[nrt]|\d{1,7}(?:→|\t|\\t))+`;
/** What comes before a name whose value follows after a mere space: in a .netrc file, a Dockerfile or a command. */
const BEFORE_SPACED = new RegExp(
  String.raw`(?:(?:\b|\\[nt])(?:machine\s+\S+|default)(?:${NETRC_GAP}login\s+\S+)?${NETRC_GAP}(?=password$)|\b(?:ENV|setx|config(?:ure)? set) )[\w.-]+$`,
);
const KIND_OF_KEY = /\b(?:api|access|secret) $/i;
const NAMES_A_FIELD = /(?:name|key)\\*["']?\s*[:=]\s*\\*["']?$/i;

const SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|Key|OAuth|Negotiate|NTLM)(?: {1,4}|(?![\w-]))/iy;
/** Values that are no secret: a variable, a mask, or a literal such as `null`. */
const PLACEHOLDER =
  /\$(?:[{(]|[A-Z_]+\b)|\{\{|\[masked\]|(?:null|none|nil|true|false|undefined)(?![^\s"'\\,;)}])|\{\}|\[\]/iy;
const PARSER_MESSAGE = /(?:unexpected|invalid|expired|missing|unknown) $/i;
const BLOCK_OPENING = /(?:[|>][-+]?)?(?=\r?\n|\\{1,4}[rn])/y;
const SECRET_MANIFEST = new RegExp(String.raw`kind${ASSIGNS} ?(?:${QUOTE})?Secret\b`);
const MANIFEST_DATA = new RegExp(String.raw`(?<=^|\W|\\n)data${ASSIGNS} ?`, "g");
const VALUE_FIELD = new RegExp(
  String.raw`(\bvalue${ASSIGNS} ?(?:${QUOTE})?)((?:[^\r\n"'\\,]|["'](?=\w)|,(?! ?name)){1,4000})`,
  "g",
);
/** The next field of the same item, which is indented and has no dash of its own. */
const NAME_FIELD = new RegExp(
  String.raw`(?:${QUOTE})?(?:, ?|,?${NEW_LINE} {2,60})(?:${QUOTE})?name${ASSIGNS} ?(?:${QUOTE})?([\w.-]{1,80})`,
  "y",
);
const COOKIE = /[\w.-]{1,100}=/y;
const END_OF_COOKIES = /["'\\\r\n]/g;
const OPENING_CHARS = 200;
/** A random value soon has a digit, a capital or padding. Looking for one is cheaper than finding where the value ends. */
const SIGN_OF_SECRET = /[^\s\dA-Z]{0,32}(?:[\dA-Z]|=(?![a-z]))/y;

type Span = readonly [start: number, end: number];

/** A secret's name in a text, and what leads from it to its value. */
interface Assignment {
  name: string;
  kind: NameKind;
  nameStart: number;
  /** The text just before the name. */
  lead: string;
  form: "pair" | "sentence" | "setting";
  quote: string | undefined;
  valueStart: number;
}

/** Masks the value in `password=…`, `"apiKey": "…"` and the like. Each character is looked at a bounded number of times. */
export function maskAssignments(text: string, mask: string): string {
  // The pattern takes over a millisecond to compile, which a hook would pay at each call.
  if (!hasNameStem(text)) return text;
  let masked = "";
  let copiedTo = 0;
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    // A text that has a secret is read again once it is masked.
    const isMasked = text.startsWith(mask, ASSIGNMENT.lastIndex);
    const assignment = isMasked ? undefined : readAssignment(text, match);
    const [start, end] = assignment ? findValue(text, assignment) : [0, 0];
    // A name without a value may have taken the next name's opening quote, or the next name, for its operator.
    ASSIGNMENT.lastIndex = end > start ? end : match.index + (match[1]?.length ?? 1);
    if (end === start) continue;
    masked += text.slice(copiedTo, start) + mask;
    copiedTo = end;
  }
  return masked + text.slice(copiedTo);
}

/** Masks the `value` of an item whose `name` comes after it. */
export function maskValuesBeforeNames(text: string, mask: string): string {
  if (!text.includes("value") || !text.includes("name")) return text;
  return text.replace(VALUE_FIELD, (whole: string, label: string, value: string, index: number) => {
    NAME_FIELD.lastIndex = index + whole.length;
    const name = NAME_FIELD.exec(text)?.[1];
    const isValue = !value.startsWith(" ") && lengthAt(PLACEHOLDER, value, 0) === undefined;
    return name !== undefined && isValue && isSecretField(name, value) ? label + mask : whole;
  });
}

/** Masks the `data` of a Kubernetes Secret, whose own names may be anything. */
export function maskSecretManifests(text: string, mask: string): string {
  if (!text.includes("Secret") || !SECRET_MANIFEST.test(text)) return text;
  let masked = "";
  let copiedTo = 0;
  for (const { 0: whole, index } of text.matchAll(MANIFEST_DATA)) {
    const valueStart = index + whole.length;
    if (index < copiedTo) continue;
    const [start, end] =
      text[valueStart] === "{"
        ? [valueStart, endOfBrackets(text, valueStart)]
        : blockAfter(text, valueStart, indentationAt(text, index) ?? Number.POSITIVE_INFINITY);
    if (end === start) continue;
    masked += text.slice(copiedTo, start) + mask;
    copiedTo = end;
  }
  return masked + text.slice(copiedTo);
}

function readAssignment(text: string, match: RegExpExecArray): Assignment | undefined {
  const { index, 0: whole, 1: ending = "", 2: field, 3: comma, 4: spoken, 5: space, 6: quote } = match;
  let nameStart = index;
  while (nameStart > index - 40 && NAME_CHARACTER.test(text.charAt(nameStart - 1))) nameStart--;
  // The letter of an escape such as `\n` is no part of the name.
  if (text[nameStart - 1] === "\\" && nameStart < index) nameStart++;
  const name = text.slice(nameStart, index + ending.length);
  const lead = text.slice(Math.max(0, nameStart - 160), nameStart);
  // Test runners print `PASS:` before a name, and people write "API key" as two words.
  if (name === "PASS" && whole.includes(":")) return undefined;
  const kind = /^key$/i.test(name) && KIND_OF_KEY.test(lead.slice(-10)) ? "token" : kindOfName(name);
  if (kind === undefined) return undefined;
  if (field && !NAMES_A_FIELD.test(lead)) return undefined;
  if (comma && !PAIRED_NAME.test(name) && !(/^[A-Z\d_]+$/.test(name) && /\(b?\\*["']$/.test(lead))) return undefined;
  const isIntroduced = space !== undefined && /^password$/i.test(name) && introducesPassword(lead, quote);
  if (space && !isIntroduced) {
    const isSql = kind === "password" && quote?.endsWith("'");
    const isFlag = name.startsWith("--") && !/[-$<[]/.test(text.charAt(index + whole.length));
    if (!isSql && !isFlag && !BEFORE_SPACED.test(lead + name)) return undefined;
  }
  const form = comma ? "pair" : spoken || isIntroduced ? "sentence" : "setting";
  return { name, kind, nameStart, lead, form, quote, valueStart: index + whole.length };
}

function findValue(text: string, assignment: Assignment): Span {
  const { name, kind, lead, form, quote, valueStart } = assignment;
  const start = valueStart + ((/authorization$/i.test(name) && lengthAt(SCHEME, text, valueStart)) || 0);
  const none: Span = [start, start];
  if (kind === "doubtful" && lengthAt(SIGN_OF_SECRET, text, start) === undefined) return none;
  if (lengthAt(PLACEHOLDER, text, start) !== undefined) return none;
  const block = quote ? undefined : blockOf(text, assignment);
  if (block) return block;
  const endIn = (part: string): number =>
    quote ? endOfQuoted(part, start, quote) : endOfUnquoted(part, start, assignment);
  const isDoubtful = kind === "doubtful" || (form === "sentence" && kind !== "password");
  // A doubtful value is judged by its opening, or a long one that is no secret would be read again for each name in it.
  const end = endIn(isDoubtful ? text.slice(0, start + OPENING_CHARS) : text);
  const opening = text.slice(start, end);
  // A list may go on with the name of a variable, and a text may show `***` or `...` in place of a secret.
  if ((form === "pair" && /^[A-Z]+(?:_[A-Z]+)+$/.test(opening)) || /^(?:[*.]*|%\w)$/.test(opening)) return none;
  const isParserMessage = name === "token" && PARSER_MESSAGE.test(lead) && opening.length < 20;
  if ((isDoubtful || isParserMessage) && !looksLikeSecret(opening)) return none;
  return [start, isDoubtful ? endIn(text) : end];
}

/** The indented lines of YAML that hold a collection, or a value that opens with `|` or `>`. */
function blockOf(text: string, { kind, nameStart, valueStart }: Assignment): Span | undefined {
  const opening = lengthAt(BLOCK_OPENING, text, valueStart);
  if (opening === undefined || kind === "doubtful" || (opening === 0 && kind !== "collection")) return undefined;
  const indentation = indentationAt(text, nameStart);
  if (indentation === undefined) return undefined;
  return blockAfter(text, valueStart + opening, indentation);
}

function endOfUnquoted(text: string, start: number, { name, kind, nameStart, lead, form }: Assignment): number {
  if (form === "sentence") {
    const owner = /\b(?:my|our)(?: \w{1,20})? $/i.test(lead) ? "own" : "other";
    // In "send the password to Ann" and "the password's length", a plain word is no value.
    const link = text.slice(Math.max(0, start - 12), start);
    const isPossessive = owner === "other" && /['’]s $/.test(link);
    const isSent = /(?<!set|changed) to:? $/.test(link) && !/(?:set|change)\w{0,4}(?: \w{1,20}){1,2} $/i.test(lead);
    const isStated = kind === "password" && !isPossessive && !isSent;
    return endOfSpoken(text, start, isStated ? owner : undefined);
  }
  if (beginsPhrase(text, start, lead, kind === "password")) return start;
  if (kind === "collection" && /^(?:\{|\[\s*\\*["'{])/.test(text.slice(start, start + 40)))
    return endOfBrackets(text, start);
  if (/cookie$/i.test(name) && lengthAt(COOKIE, text, start) !== undefined)
    return indexFrom(END_OF_COOKIES, text, start);
  // Only a setting that has its line or its part of a connection string to itself can hold spaces without quotes.
  const standsAlone = /;$|\bexport $/.test(lead.slice(-8)) || indentationAt(text, nameStart) !== undefined;
  const isLiteral = kind === "password" && takesLiteral(name, lead, text.slice(nameStart + name.length, start));
  const likeCode = isLiteral ? lengthAt(PASSWORD_LIKE_CODE, text, start) : undefined;
  if (likeCode !== undefined) return start + likeCode;
  return endOfBare(text, start, kind === "password" && standsAlone && !name.startsWith("-"));
}
