import { endOfJsonString } from "../json.js";

// Each function here gives the index at which a secret's value ends. That is `start` if there is no value.

/** A line break, also as JSON writes it. */
export const LINE_BREAK = String.raw`(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)`;
/** The number that a file viewer puts before a line. */
export const LINE_NUMBER = String.raw`(?: {0,8}\d{1,7}(?:→|\\?t|\t))?`;
const NEXT_LINE = new RegExp(`${LINE_BREAK}(?:${LINE_BREAK}){0,3}${LINE_NUMBER}( *)`, "y");
const END_OF_LINE = new RegExp(`${LINE_BREAK}|$`, "g");
const INDENTATION = new RegExp(String.raw`(?:^|\n|\\n|")${LINE_NUMBER}( *(?:- )?)$`);

const NAME = String.raw`[A-Za-z_][\w.]{0,80}`;
const CODE = new RegExp(
  [
    String.raw`(?:str|string|await|new)(?![^\s"'\\,;)}])|(?:self|this|process\.env)\.`,
    // A call or an index differs from a password with a bracket by what follows the bracket.
    String.raw`${NAME}(?:\[\d{1,2}\](?!\w)|[([](?:[\s"'\x60\\{[:]|[)\]](?!\w)|[&*]?${NAME}[,(=[ ]))`,
    String.raw`[a-z_][A-Za-z_]{0,40}[([]${NAME}[)\]](?![\w!#$%@])`,
    String.raw`[A-Za-z_]\w{0,40}(?:[._]|[a-z][A-Z])[\w.]{0,60}[([][&*]?[\w.]{1,80}[)\]](?!\w)`,
    "(?:Optional|Option|Promise|Secret|Array|List|Record)[<[]",
  ].join("|"),
  "y",
);
/** A value may open with a bracket only if it has a digit and does not end as a placeholder or a list does. */
const NO_VALUE = /[\s"'\\,;{})>\]=:]|$|[(<[&](?![^\s"'\\]{0,40}\d)|[(<[][\w ,.-]{0,60}[)>\]](?![\w!#$%@])/y;
/**
 * A password that has the form of code or of a placeholder: one word with a digit in brackets, a word before a bracket
 * that has digits in two places, or any word with a digit before a bracket in an environment variable.
 */
const DISGUISED =
  /[(<[](?=[A-Za-z]{0,40}\d)(?=\d{0,40}[A-Za-z])[A-Za-z\d]{6,80}[)>\]]|(?:[A-Za-z]{1,40}\d{1,9}[A-Za-z]{1,40}|(?<=[A-Z](?:=|: ))[A-Za-z]{1,40})\d[A-Za-z\d]{0,80}[([]/y;
/** A word with brackets that ends its setting, unless it speaks of a password or of where one is kept. */
export const PASSWORD_LIKE_CODE =
  /(?![^\s;]{0,80}(?:pass|pwd|secret|env|config|input|prompt|your|value|string|redacted|hidden|optional))(?=[^\s;]{0,4}[a-z])[a-z.]{0,40}[([<{][a-z]{0,40}[)\]>}](?=[\s;"']|\\[rn]|$)/iy;
const OPENING_BRACKETS: Record<string, string> = { ")": "(", "]": "[", ">": "<" };
/** Punctuation may be part of a password, so it ends a value only where something else plainly begins. */
const END_OF_WORD =
  /[\s\\]|["'`](?![A-Za-z\d])|<(?:\/|br\b)|\/?>(?:[\s<]|$)|[,;&](?:[\s"'&]|[\w. -]{1,40}[=:]|$)|[)}\]]{1,8}(?:[\s"'\\,;]|$)/g;
/** Further words up to the end of a setting. A flag, a path or another setting shows that a command goes on instead. */
const MORE_WORDS = /(?: {1,3}(?![-#&|<>/.$([{])[^\s"'\\=;/]{1,40}){1,12}(?=[ \t]{0,8}(?:[\r\n;]|\\[rn]|$)| {1,8}#)/y;
/** In "Password: fixed. All tests pass", the next sentence is no part of the value. */
const END_OF_SENTENCE = /[a-z]{1,20}\. [A-Z][a-z]{0,20} /y;
/** The quote closed a string that ended in the name, as in `grep "password=" file`. */
const AFTER_A_STRING = /\s|[,:] ?\\{0,7}["']|[}\])]{1,8}(?:[,;\s]|$)/y;

export function lengthAt(sticky: RegExp, text: string, index: number): number | undefined {
  sticky.lastIndex = index;
  return sticky.test(text) ? sticky.lastIndex - index : undefined;
}

export function indexFrom(global: RegExp, text: string, start: number): number {
  global.lastIndex = start;
  return global.exec(text)?.index ?? text.length;
}

/** Whether a value is no code: that of an environment variable, a flag or a connection string, or of a line of YAML. */
export function takesLiteral(name: string, lead: string, operator: string): boolean {
  const isVariable = /^[A-Z\d_]+$/.test(name);
  if (operator === "=") return isVariable || name.startsWith("--") || lead.endsWith(";");
  return operator === ": " && (isVariable || INDENTATION.test(lead.slice(-80)));
}

export function endOfBare(text: string, start: number, mayHaveSpaces: boolean): number {
  const opensWith = (pattern: RegExp): boolean => lengthAt(pattern, text, start) !== undefined;
  if ((opensWith(NO_VALUE) || opensWith(CODE)) && !opensWith(DISGUISED)) return start;
  let end = indexFrom(END_OF_WORD, text, start);
  // A closing bracket belongs to the value if the value opened it.
  const opening = OPENING_BRACKETS[text.charAt(end)];
  if (opening !== undefined && text.slice(start, end).includes(opening)) end++;
  return mayHaveSpaces && !opensWith(END_OF_SENTENCE) ? end + (lengthAt(MORE_WORDS, text, end) ?? 0) : end;
}

/** A value whose closing quote is missing ends with its line. */
export function endOfQuoted(text: string, start: number, quote: string): number {
  if (lengthAt(AFTER_A_STRING, text, start) !== undefined) return start;
  const escapes = quote.length - 1;
  let backslashes = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === "\n") return index;
    // SQL doubles a quote within a string.
    if (quote === "'" && text.startsWith("''", index) && backslashes === 0) index++;
    else if (character === quote[escapes]) {
      if (escapes === 0 && backslashes % 2 === 0) return index;
      if (escapes > 0 && backslashes <= escapes) return index - backslashes;
    }
    backslashes = character === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}

/** Brackets that never close were cut, so the value ends with the text. */
export function endOfBrackets(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"' && text[index - 1] !== "\\") index = endOfJsonString(text, index) - 1;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return index + 1;
  }
  return text.length;
}

/** The indentation of a name that opens its line. */
export function indentationAt(text: string, nameStart: number): number | undefined {
  return INDENTATION.exec(text.slice(Math.max(0, nameStart - 80), nameStart))?.[1]?.length;
}

/** The lines of YAML after `lineEnd` that are indented more deeply than their name. */
export function blockAfter(text: string, lineEnd: number, indentation: number): [start: number, end: number] {
  let start: number | undefined;
  let end = lineEnd;
  for (;;) {
    NEXT_LINE.lastIndex = end;
    if ((NEXT_LINE.exec(text)?.[1]?.length ?? 0) <= indentation) return [start ?? end, end];
    start ??= NEXT_LINE.lastIndex;
    end = indexFrom(END_OF_LINE, text, NEXT_LINE.lastIndex);
  }
}
