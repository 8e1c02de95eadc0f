// biome-ignore-all lint/suspicious/noControlCharactersInRegex: a crash or DOS leaves NUL and Ctrl-Z at the end of a file

import { excerpt } from "../../../core/events/excerpt.js";
import { type Json, parseJson, TooDeepError } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import { findSyntaxProblem, type ScannedValue, scanValue } from "./lenient-json.js";
import { type Fault, FileRecord, type RecordSink } from "./record.js";
import {
  brokenRecordEnd,
  countLineEnds,
  endOfMatch,
  type Layout,
  LINE_END,
  LOOKAHEAD,
  likelyEnd,
} from "./record-layout.js";
import { exceeds, tooLarge } from "./too-large.js";

/** Blanks, commas, padding, the separator of JSON text sequences, and the byte-order marks of joined files. */
const BETWEEN_RECORDS = " \t,\0\x1a\x1e\ufeff\u00a0\f";
const ARRAY_OPENING = /^\[[ \t]*(?:[\n{[\]"]|null|$)/;
const OTHER_ELEMENT = /^(?:["[]|(?:null|true|false|-?\d[\d.e]*) ?[,\]\n])/;
const COMMENT_OR_FENCE = /^(?:\/\/|#|```)/;
const ONLY_PADDING = /[\s\0\x1a]*$/y;
const END_PADDING = /(?<![\s\0\x1a])[\s\0\x1a]+$/;

/** Splits a stream of text into its top-level JSON values, however they are laid out, and reads on after damage. */
export class RecordSplitter {
  private text = "";
  private at = 0;
  private line = 1;
  private indent = 0;
  private startsLine = true;
  private isFirst = true;
  private ended = false;
  /** How much text must be held before an unfinished value is tried again. */
  private wanted = 0;
  /** The index of the next element, inside a top-level array. */
  private element: number | undefined;
  private isArrayDamaged = false;
  /** After damage, reading goes on at the end of this pattern. */
  private resumeAfter: RegExp | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly sink: RecordSink,
  ) {}

  push(more: string, last: boolean): void {
    this.text += more;
    this.ended = last;
    if (!last && this.text.length < this.wanted) return;
    while (!this.sink.done && this.at < this.text.length && this.advance());
    this.text = this.text.slice(this.at);
    this.at = 0;
    // Waiting for twice as much keeps the repeated tries of a long value linear.
    const { length } = this.text;
    const limit = this.limits[length > this.limits.maxLineBytes ? "maxFileBytes" : "maxLineBytes"];
    this.wanted = Math.min(length * 2, limit + 1);
    if (last && this.element !== undefined && !this.isArrayDamaged) {
      this.fault({ kind: "cut", message: "the file is cut off before the end of its array" });
    }
  }

  /** Moves past one thing, or returns false if that takes more text. */
  private advance(): boolean {
    if (this.resumeAfter) return this.resume(this.resumeAfter);
    const char = this.text.charAt(this.at);
    if (char === "{") return this.readRecord();
    if (char === "\n") {
      this.line++;
      this.startsLine = true;
      this.indent = 0;
    } else if (BETWEEN_RECORDS.includes(char)) {
      if (this.startsLine && " \t\u00a0".includes(char)) this.indent++;
    } else if (char === "]" && this.element !== undefined) {
      this.element = undefined;
    } else {
      return this.readOther();
    }
    this.at++;
    return true;
  }

  /** Reads what is no object: an array's opening or element, a comment, or stray text. */
  private readOther(): boolean {
    const ahead = this.text.slice(this.at, this.at + LOOKAHEAD);
    if (ahead.length < LOOKAHEAD && !this.ended) return false;
    const mayOpen = this.element === undefined || (this.isArrayDamaged && this.startsLine && this.indent === 0);
    if (mayOpen && ARRAY_OPENING.test(ahead)) {
      this.element = 0;
      this.isArrayDamaged = this.startsLine = false;
      this.indent++;
      this.at++;
      return true;
    }
    if (this.element !== undefined && OTHER_ELEMENT.test(ahead)) return this.readRecord();
    if (!COMMENT_OR_FENCE.test(ahead)) {
      const found = JSON.stringify(excerpt(ahead.split("\n", 1).join(), 40));
      this.fault({ kind: "stray", message: `not valid JSON: expected an object, found ${found}` });
    }
    this.resumeAfter = LINE_END;
    return true;
  }

  private readRecord(): boolean {
    // The layout shows where nearly every record ends, and `JSON.parse` is several times faster than a scan.
    if (!this.startsLine) return this.scanRecord();
    const { text, at } = this;
    const end = likelyEnd(text, at, this.layout);
    const json = text.slice(at, end).trimEnd();
    const excess = this.excess(json, end);
    // A line may hold any number of an array's elements, so there it is neither refused nor waited for as a whole.
    if (this.element === undefined) {
      if (excess) return this.skipRecord(excess);
      // Which limit holds for a first record depends on whether anything follows it.
      if (!this.ended && (end === text.length || this.isDocument(end))) return this.waitForMore(end);
    }
    return (!excess && json.endsWith("}") && this.give(json, at + json.length)) || this.scanRecord();
  }

  private scanRecord(): boolean {
    const { text, at, ended, limits } = this;
    if (!ended && text.length - at < LOOKAHEAD) return false;
    const scanned = scanValue(text, at, limits.maxDepth);
    const { json, end, isClosed } = scanned;
    if (!ended && (isClosed ? end === text.length : this.isLast(end))) return this.waitForMore(end);
    const excess = this.excess(json, end);
    if (excess) return this.skipRecord(excess);
    if (scanned.isTooDeep) {
      return this.skipRecord({ kind: "refused", message: new TooDeepError(limits.maxDepth).message }, end, isClosed);
    }
    return (isClosed && this.give(json, end)) || this.readBroken(scanned);
  }

  /** Returns false, unless the unfinished record is too large already, and is skipped. */
  private waitForMore(end: number): boolean {
    const excess = this.excess(this.text.slice(this.at), end);
    return excess !== undefined && this.skipRecord(excess);
  }

  private readBroken({ json, end }: ScannedValue): boolean {
    const { at, cause, isAtEnd, wholePart } = findSyntaxProblem(json.replace(END_PADDING, ""));
    const before = json.slice(0, at);
    // A record that lacks its end fails only within the next one, which is not to blame.
    if (
      endOfMatch(brokenRecordEnd(this.text, this.at, this.layout), json.slice(0, at + 1), 1) !== undefined &&
      before.includes("\n")
    ) {
      return this.skipRecord({ kind: "broken", message: "not valid JSON: the object is not closed" });
    }
    const line = this.line + countLineEnds(before);
    const isCut = isAtEnd && this.isLast(end);
    const column = this.startsLine && line === this.line && at > 200 ? ` (column ${this.indent + at + 1})` : "";
    const message = isCut ? "the document is cut off" : `not valid JSON: ${cause}${column}`;
    if (wholePart && this.isFirst && this.element === undefined && (isCut || json.startsWith("{\n"))) {
      const record = new FileRecord(parseJson(wholePart, this.limits.maxDepth), { line: this.line }, wholePart);
      const fault: Fault = { kind: "broken", line, message: `${message}; it was read up to there` };
      this.skipRecord(fault, isCut ? end : undefined, isCut);
      this.sink.partialRecord?.(record);
      return true;
    }
    if (!isCut) return this.skipRecord({ kind: "broken", line, message });
    const what = this.startsLine && line === this.line ? "line" : "record";
    return this.skipRecord({ kind: "cut", message: `the last ${what} is cut off` }, end, true);
  }

  /** Gives the sink the record, or returns false if the text is not one. */
  private give(json: string, end: number): boolean {
    let value: Json;
    try {
      value = parseJson(json, this.limits.maxDepth);
    } catch {
      return false;
    }
    const { line, element } = this;
    const isOneLine = !json.includes("\n");
    const place = element !== undefined && isOneLine && !this.startsLine ? { line, path: `[${element}]` } : { line };
    this.sink.record(new FileRecord(value, place, isOneLine ? "" : json, element === 0));
    if (!isOneLine) this.line += countLineEnds(json);
    this.endRecord(end);
    return true;
  }

  /** Skips to `end`. Unless the record is known to end there, its layout shows where the next one begins. */
  private skipRecord(fault: Fault, end = this.at + 1, isEnd = false): true {
    this.fault(fault);
    if (!isEnd) this.resumeAfter = brokenRecordEnd(this.text, this.at, this.layout);
    const skipped = this.text.slice(this.at, end).trimEnd();
    this.line += countLineEnds(skipped);
    this.endRecord(this.at + skipped.length);
    return true;
  }

  private endRecord(end: number): void {
    if (this.element !== undefined) this.element++;
    this.isFirst = this.startsLine = false;
    this.at = end;
  }

  private get layout(): Layout {
    return { indent: this.indent, startsLine: this.startsLine, isInArray: this.element !== undefined };
  }

  private resume(pattern: RegExp): boolean {
    const { text, at, ended } = this;
    const found = endOfMatch(pattern, text, at);
    const isFound = found !== undefined && (ended || found + LOOKAHEAD <= text.length);
    this.at = isFound ? found : Math.max(at, text.length - (ended ? 0 : 2 * LOOKAHEAD));
    this.line += countLineEnds(text.slice(at, this.at));
    if (isFound) this.resumeAfter = undefined;
    return isFound;
  }

  /** The limit that a record is over, if any. A record that is its whole file is a document, even on one line. */
  private excess(json: string, end: number): Fault | undefined {
    const { limits } = this;
    if (!exceeds(json, Math.min(limits.maxLineBytes, limits.maxFileBytes))) return undefined;
    const limit = json.includes("\n") || this.isDocument(end) ? "maxFileBytes" : "maxLineBytes";
    return exceeds(json, limits[limit]) ? tooLarge(limit, limits) : undefined;
  }

  private isDocument(end: number): boolean {
    return this.isFirst && this.element === undefined && this.isLast(end);
  }

  private isLast(end: number): boolean {
    return endOfMatch(ONLY_PADDING, this.text, end) !== undefined;
  }

  private fault(fault: Fault): void {
    this.isArrayDamaged = true;
    this.sink.fault({ line: this.line, ...fault });
  }
}
