import { createScanner, printParseErrorCode, visit } from "jsonc-parser";

export interface ScannedValue {
  /** The index after the value, or after the token that showed it to be broken. */
  end: number;
  /** The text up to `end` as strict JSON, with the same lines. */
  json: string;
  isClosed: boolean;
  isTooDeep: boolean;
}

export interface SyntaxProblem {
  at: number;
  cause: string;
  /** Whether the text only ends too soon. */
  isAtEnd: boolean;
  /** The object up to the last whole element of one of its lists, closed again. */
  wholePart?: string;
}

const CLOSER_FOLLOWS = /\s*(?:\/\/.*\n\s*)*[}\]]/y;
const NOT_STRICT = /^\/\/.*|\u00a0|-?Infinity|NaN/g;
const CAUSES: Record<string, string> = {
  PropertyNameExpected: "expected a key in double quotes",
  InvalidSymbol: "expected a value or a key in double quotes",
  UnexpectedEndOfString: "a string is not closed on its line",
  InvalidEscapeCharacter: "a backslash in a string must be doubled",
  UnexpectedEndOfComment: "a comment must begin with //",
  InvalidCharacter: "a string holds a control character",
};

/**
 * Finds the end of the value at `start`, which `JSON.parse` cannot do. It also rewrites what has only one meaning:
 * trailing commas, `//` comments, no-break spaces, and the NaN and Infinity that Python writes.
 */
export function scanValue(text: string, start: number, maxDepth: number): ScannedValue {
  const scanner = createScanner(text);
  scanner.setPosition(start);
  let [json, previous] = ["", ","];
  let [copiedTo, end, depth] = [start, start, 0];
  let isTooDeep = false;
  do {
    // The scanner would search the rest of the file for the end of a block comment.
    if (text.startsWith("/*", end))
      return { end, json: `${json}${text.slice(copiedTo, end)}/*`, isClosed: false, isTooDeep };
    const from = end;
    scanner.scan();
    end = scanner.getPosition();
    const token = text.slice(from, end);
    const strict = strictToken(token, text, end);
    if (strict !== token) [json, copiedTo] = [json + text.slice(copiedTo, from) + strict, end];
    const opens = token === "{" || token === "[";
    if (opens) isTooDeep = ++depth > maxDepth || isTooDeep;
    else if (token === "}" || token === "]") depth--;
    // Stopping at these keeps a line that lacks its end from taking in all the lines after it.
    if (scanner.getTokenError() || (opens && !"[,:".includes(previous)) || (isTooDeep && token === "\n")) break;
    previous = strict.trim() || previous;
  } while (depth > 0 && end < text.length);
  return { end, json: json + text.slice(copiedTo, end), isClosed: depth === 0, isTooDeep };
}

function strictToken(token: string, text: string, end: number): string {
  if (token === ",") {
    CLOSER_FOLLOWS.lastIndex = end;
    return CLOSER_FOLLOWS.test(text) ? " " : token;
  }
  if (token === "-" && text.startsWith("Infinity", end)) return " ";
  if (token.startsWith('"') || token.length === 1) return token === "\u00a0" ? " " : token;
  return token.replace(NOT_STRICT, (found) => (/^[-IN]/.test(found) ? "null" : " "));
}

/** The first mistake in a text that `JSON.parse` refused. That function's own message may give no position. */
export function findSyntaxProblem(json: string): SyntaxProblem {
  const problem: SyntaxProblem = { at: 0, cause: "unexpected text", isAtEnd: false };
  const closers: string[] = [];
  // The visit also reports an end where the closing bracket is missing.
  const close = (offset: number): void => {
    const isWhole = closers.pop() === json[offset];
    if (isWhole && closers.length === 2 && closers.join("") === "}]")
      problem.wholePart = `${json.slice(0, offset + 1)}]}`;
  };
  try {
    visit(json, {
      onObjectBegin: () => void closers.push("}"),
      onArrayBegin: () => void closers.push("]"),
      onObjectEnd: close,
      onArrayEnd: close,
      onError(code, at, length) {
        const name = printParseErrorCode(code);
        const cause = CAUSES[name] ?? name.replace(/\B[A-Z]/g, " $&").toLowerCase();
        // Throwing is the only way to stop the visit.
        throw Object.assign(problem, { at, cause, isAtEnd: at + length >= json.length });
      },
    });
  } catch (thrown) {
    if (thrown !== problem) throw thrown;
  }
  return problem;
}
