// biome-ignore-all lint/suspicious/noControlCharactersInRegex: JSON forbids them in strings

import { excerpt } from "../../../core/events/excerpt.js";
import { TooDeepError } from "../../../core/events/json.js";

/** Where and why a text stops being JSON. */
export interface Break {
  at: number;
  /** `cut`: more text could have made it whole. */
  kind: "broken" | "cut" | "refused";
  message: string;
}

export interface Scan {
  end: number;
  /** Strict JSON with the lines of the original. After a `failure`, the value up to its last whole list element. */
  json: string | undefined;
  /** Broken elements of the value's lists. `json` has null in their place. */
  dropped: Break[];
  failure?: Break;
}

type Due = "value" | "key" | "colon" | "comma";

const STRING_PIECES = /(?:[^"\\\0-\x1f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){0,1000}/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity/y;
const UNFINISHED_TOKEN = /[\w.+\\/-]{0,9}[\s\0\x1a]*$/y;
const NOTHING_MORE = /\/?[\s\0\x1a]*$/y;
const BRACKET_LINE = /\n([ \t]*)([{\]])/g;
const EXPECTED = { value: "a value", key: "a key in double quotes", colon: "a colon", comma: "a comma" };

/**
 * Finds the end of the JSON value at `start`, which `JSON.parse` cannot do. It mends what has only one meaning:
 * trailing commas, `//` comments, no-break spaces, and the NaN and Infinity that Python writes.
 */
export function scanJson(text: string, start: number, maxDepth: number): Scan {
  return new JsonScanner(text, start, maxDepth).scan();
}

class JsonScanner {
  private at: number;
  private due: Due = "value";
  private readonly closers: string[] = [];
  private readonly edits: { from: number; to: number; text: string }[] = [];
  private readonly dropped: Break[] = [];
  private openComma: number | undefined;
  /** The current element, and the end of the last whole one, of a list that is a field of the value. */
  private elementStart: number | undefined;
  private elementEnd: number | undefined;

  constructor(
    private readonly text: string,
    private readonly start: number,
    private readonly maxDepth: number,
  ) {
    this.at = start;
  }

  scan(): Scan {
    const { dropped } = this;
    do {
      this.skipBlanks();
      const found = this.readToken();
      const failure = found && this.dropElement(found);
      if (failure) {
        const json = this.elementEnd === undefined ? undefined : `${this.mended(this.elementEnd)}]}`;
        return { end: failure.at, json, dropped, failure };
      }
    } while (this.closers.length > 0);
    return { end: this.at, json: this.mended(this.at), dropped };
  }

  private skipBlanks(): void {
    for (;;) {
      const code = this.text.charCodeAt(this.at);
      if (code === 0x20 || code === 0x0a || code === 0x09) this.at++;
      else if (code === 0xa0) this.replace(this.at, this.at + 1, " ");
      else if (code === 0x2f && this.text[this.at + 1] === "/") {
        const lineEnd = this.text.indexOf("\n", this.at);
        this.replace(this.at, lineEnd === -1 ? this.text.length : lineEnd, "");
      } else return;
    }
  }

  private readToken(): Break | undefined {
    const char = this.text.charAt(this.at);
    const closer = this.closers.at(-1);
    if (char === closer && (this.due === "comma" || this.due === (closer === "}" ? "key" : "value"))) {
      return this.close();
    }
    this.openComma = undefined;
    if (this.due === "value") return this.readValue(char);
    if (this.due === "key") return char === '"' ? this.readString("colon") : this.unexpected();
    if (char !== (this.due === "colon" ? ":" : ",")) return this.unexpected();
    if (char === ",") this.openComma = this.at;
    this.due = char === "," && closer === "}" ? "key" : "value";
    this.at++;
    return undefined;
  }

  private close(): undefined {
    if (this.openComma !== undefined) this.edits.push({ from: this.openComma, to: this.openComma + 1, text: "" });
    this.openComma = undefined;
    this.closers.pop();
    this.due = "comma";
    this.at++;
    if (this.isInList()) this.elementEnd = this.at;
    if (this.closers.length === 1) this.elementStart = undefined;
  }

  private readValue(char: string): Break | undefined {
    if (this.isInList()) this.elementStart = this.at;
    if (char === '"') return this.readString("comma");
    if (char === "{" || char === "[") {
      if (this.closers.push(char === "{" ? "}" : "]") > this.maxDepth) {
        return { at: this.at, kind: "refused", message: new TooDeepError(this.maxDepth).message };
      }
      this.due = char === "{" ? "key" : "value";
      this.at++;
      return undefined;
    }
    LITERAL.lastIndex = this.at;
    const literal = LITERAL.exec(this.text)?.[0];
    if (literal === undefined) return this.unexpected();
    if (literal === "NaN" || literal.endsWith("Infinity")) this.replace(this.at, LITERAL.lastIndex, "null");
    else this.at = LITERAL.lastIndex;
    this.due = "comma";
    return undefined;
  }

  private readString(then: Due): Break | undefined {
    for (this.at++; this.text[this.at] !== '"'; this.at = STRING_PIECES.lastIndex) {
      STRING_PIECES.lastIndex = this.at;
      STRING_PIECES.test(this.text);
      if (STRING_PIECES.lastIndex > this.at) continue;
      if (this.text[this.at] === "\n") return this.broken("a string is not closed on its line", NOTHING_MORE);
      const what = this.text[this.at] === "\\" ? "a backslash" : "a control character";
      return this.broken(`${what} in a string is not escaped`, UNFINISHED_TOKEN);
    }
    this.at++;
    this.due = then;
    return undefined;
  }

  private unexpected(): Break {
    const found = excerpt(this.text.slice(this.at, this.at + 12).split("\n")[0] ?? "");
    const message = `expected ${EXPECTED[this.due]}, found ${JSON.stringify(found)}`;
    return this.broken(message, this.due === "key" ? NOTHING_MORE : UNFINISHED_TOKEN);
  }

  private broken(cause: string, ending: RegExp): Break {
    ending.lastIndex = this.at;
    return { at: this.at, kind: ending.test(this.text) ? "cut" : "broken", message: `not valid JSON: ${cause}` };
  }

  private isInList(): boolean {
    return this.closers.length === 2 && this.closers[0] === "}" && this.closers[1] === "]";
  }

  /** In an indented document the layout shows where a broken element ends. Returns the failure if it does not. */
  private dropElement(failure: Break): Break | undefined {
    const from = this.elementStart;
    if (from === undefined || failure.kind === "cut") return failure;
    const indent = /\n([ \t]+)$/.exec(this.text.slice(Math.max(this.start, from - 80), from))?.[1]?.length;
    if (indent === undefined) return failure;
    BRACKET_LINE.lastIndex = from;
    for (let line = BRACKET_LINE.exec(this.text); line; line = BRACKET_LINE.exec(this.text)) {
      const depth = (line[1] ?? "").length - indent;
      if (depth > 0 || (depth === 0 && line[2] === "]")) continue;
      if (depth < 0 && line[2] === "{") return failure;
      const to = BRACKET_LINE.lastIndex - 1;
      while ((this.edits.at(-1)?.from ?? -1) >= from) this.edits.pop();
      if ((this.elementEnd ?? 0) > from) this.elementEnd = undefined;
      this.replace(from, to, `null${depth === 0 ? "," : ""}${this.text.slice(from, to).replace(/[^\n]+/g, "")}`);
      this.dropped.push({ ...failure, at: Math.min(failure.at, to) });
      this.closers.length = 2;
      this.due = "value";
      this.elementStart = undefined;
      return undefined;
    }
    return { ...failure, kind: "cut" };
  }

  private replace(from: number, to: number, text: string): void {
    this.edits.push({ from, to, text });
    this.at = to;
  }

  private mended(end: number): string {
    let json = "";
    let copiedTo = this.start;
    for (const { from, to, text } of this.edits.filter((edit) => edit.from < end).sort((a, b) => a.from - b.from)) {
      json += this.text.slice(copiedTo, from) + text;
      copiedTo = to;
    }
    return json + this.text.slice(copiedTo, end);
  }
}
