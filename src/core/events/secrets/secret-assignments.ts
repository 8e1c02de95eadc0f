import { isSecretName, SECRET_WORD } from "./secret-names.js";

/** A closing quote and spaces may stand between a name and its operator. */
const AFTER_NAME = String.raw`(?:\\{0,7}["']\]?)?[ \t]{0,16}`;
/** Most texts have no assignment to a secret. Looking back from each operator tells that sooner than a search for the names. */
const HAS_ASSIGNMENT = new RegExp(`[:=](?<=${SECRET_WORD}${AFTER_NAME}.)`, "i");
/** A secret's name, its operator, and the quote that opens its value. JSON within JSON puts backslashes before quotes. */
const ASSIGNMENT = new RegExp(String.raw`(${SECRET_WORD})${AFTER_NAME}(?::=|=>|[:=])[ \t]{0,16}(\\{0,7}["'])?`, "gi");
const SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|Key|OAuth|Negotiate|NTLM)(?: {1,4}|(?![\w-]))/iy;
/** Values that are no secret: a variable, a mask, or a literal such as `null`. */
const PLACEHOLDER = /\$(?:[{(]|[A-Z_]+\b)|\{\{|\[masked\]|(?:null|none|nil|true|false|undefined)(?![^\s"'\\,;)}])/iy;
const CODE = /(?:str|string|await|new)(?![^\s"'\\,;)}])|(?:self|this|process\.env)\.|[A-Za-z_][\w.]{0,80}[([]/y;
/** The quote closed a string that ended in the name, as in `grep "password=" file`. */
const AFTER_A_STRING = /\s|[,:] ?\\{0,7}["']|[}\])]{1,8}(?:[,;\s]|$)/y;
const PARSER_MESSAGE = /(?:unexpected|invalid|expired|missing|unknown) token$/i;
const NO_VALUE = /[\s"'\\,;&(){}<>[\]=:]|$/y;
/** Punctuation may be part of a password, so it ends a value only where something else plainly begins. */
const END_OF_WORD = /[\s"'\\<>]|[,;&](?:[\s"'&]|[\w.-]{1,40}[=:]|$)|[)}\]]{1,8}(?:[\s,;]|$)/g;
const END_OF_COOKIES = /["'\\\r\n]/g;
const COOKIE = /[\w.-]{1,100}=/y;

/** Masks the value in `password=…`, `"apiKey": "…"` and the like. Each character is looked at a bounded number of times. */
export function maskAssignments(text: string, mask: string): string {
  if (!HAS_ASSIGNMENT.test(text)) return text;
  let masked = "";
  let copiedTo = 0;
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const [, word = "", quote] = match;
    const name = text.slice(Math.max(0, match.index - 14), match.index + word.length);
    const scheme = /^authorization$/i.test(word) ? lengthAt(SCHEME, text, ASSIGNMENT.lastIndex) : undefined;
    const start = ASSIGNMENT.lastIndex + (scheme ?? 0);
    if (!isSecretName(name) || lengthAt(PLACEHOLDER, text, start) !== undefined) continue;
    const end = quote ? endOfQuoted(text, start, quote) : endOfBare(text, start, word);
    if (end === start) continue;
    ASSIGNMENT.lastIndex = end;
    if (PARSER_MESSAGE.test(name) && end - start < 20 && !/\d/.test(text.slice(start, end))) continue;
    masked += text.slice(copiedTo, start) + mask;
    copiedTo = end;
  }
  return masked + text.slice(copiedTo);
}

function lengthAt(sticky: RegExp, text: string, index: number): number | undefined {
  sticky.lastIndex = index;
  return sticky.test(text) ? sticky.lastIndex - index : undefined;
}

function endOfBare(text: string, start: number, word: string): number {
  if (lengthAt(NO_VALUE, text, start) !== undefined || lengthAt(CODE, text, start) !== undefined) return start;
  const isCookieList = /^cookie$/i.test(word) && lengthAt(COOKIE, text, start) !== undefined;
  const end = isCookieList ? END_OF_COOKIES : END_OF_WORD;
  end.lastIndex = start;
  return end.exec(text)?.index ?? text.length;
}

/** A value whose closing quote is missing ends with its line. */
function endOfQuoted(text: string, start: number, quote: string): number {
  if (lengthAt(AFTER_A_STRING, text, start) !== undefined) return start;
  const escapes = quote.length - 1;
  let backslashes = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === "\n") return index;
    if (character === quote[escapes]) {
      if (escapes === 0 && backslashes % 2 === 0) return index;
      if (escapes > 0 && backslashes <= escapes) return index - backslashes;
    }
    backslashes = character === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}
