import { excerpt } from "../../../core/events/excerpt.js";
import { type Json, parseJson } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import type { Place } from "../format.js";
import { type Break, type Scan, scanJson } from "./json-scanner.js";
import { type Fault, FileRecord, type RecordSink } from "./record.js";
import { NEXT_LINE, resumePattern } from "./resume-pattern.js";
import { TextWindow } from "./text-window.js";
import { exceeds, type SizeLimit, tooLarge } from "./too-large.js";

/** No decision needs to see further ahead than this, so the chunks of a file never change its records. */
const LOOKAHEAD = 512;
/** Besides commas: padding, the separator of JSON text sequences, and the byte-order marks of joined files. */
const BETWEEN_RECORDS = ",\0\x1a\x1e\ufeff\u00a0\f";
const ARRAY_OPENING = /\[[ \t]{0,200}(?:[\n{[\]"]|null|$)/y;
const SCALAR_ELEMENT = /"|(?:null|true|false|-?\d[\d.e]{0,30}) ?[,\]\n]/y;
const COMMENT_OR_FENCE = /\/\/|#|```/y;
const ONLY_PADDING = /[\s\0]*$/y;

/** Splits a stream of text into its top-level JSON values, however they are laid out, and reads on after damage. */
export class RecordSplitter {
  private readonly window = new TextWindow();
  private waiting = "";
  private wanted = 0;
  private ended = false;
  private isFirst = true;
  private startsLine = true;
  private indent = 0;
  /** The index of the next element, inside a top-level array. */
  private element: number | undefined;
  private isArrayDamaged = false;
  /** After damage, reading goes on at the end of this pattern. */
  private resumeAfter: RegExp | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly sink: RecordSink,
  ) {}

  push(text: string, last: boolean): void {
    const { window } = this;
    this.waiting += text;
    if (!last && window.remaining + this.waiting.length < this.wanted) return;
    window.append(this.waiting);
    this.waiting = "";
    this.ended = last;
    if (last) window.trimPadding();
    while (!this.sink.done && window.remaining > (last ? 0 : LOOKAHEAD) && this.advance());
    // Waiting for twice as much keeps the repeated scans of a long value linear.
    const bound = this.limits[window.remaining > this.limits.maxLineBytes ? "maxFileBytes" : "maxLineBytes"];
    this.wanted = Math.min(window.remaining * 2, bound + 2 * LOOKAHEAD);
    if (last && this.element !== undefined && !this.isArrayDamaged) {
      this.fault({ kind: "cut", message: "the file is cut off before the end of its array" });
    }
  }

  /** Moves past one thing, or returns false if that takes more text. */
  private advance(): boolean {
    const { window } = this;
    if (this.resumeAfter) return this.resume(this.resumeAfter);
    const char = window.text.charAt(window.at);
    if (char === "{") return this.readQuickly() || this.readCarefully();
    if (char === "\n") {
      this.startsLine = true;
      this.indent = 0;
    } else if (char === " " || char === "\t") {
      if (this.startsLine) this.indent++;
    } else if (char === "[" && this.opensArray()) {
      this.element = 0;
      this.isArrayDamaged = this.startsLine = false;
      this.indent++;
    } else if (char === "]" && this.element !== undefined) {
      this.element = undefined;
    } else if (this.element !== undefined && (char === "[" || window.after(SCALAR_ELEMENT))) {
      return this.readCarefully();
    } else if (!BETWEEN_RECORDS.includes(char)) {
      this.skipText();
    }
    window.at++;
    return true;
  }

  private opensArray(): boolean {
    const isOutside = this.element === undefined || (this.isArrayDamaged && this.startsLine && this.indent === 0);
    return isOutside && this.window.after(ARRAY_OPENING) !== undefined;
  }

  private skipText(): void {
    const { text, at, lineEnd } = this.window;
    if (!this.window.after(COMMENT_OR_FENCE)) {
      const found = JSON.stringify(excerpt(text.slice(at, Math.min(lineEnd, at + LOOKAHEAD)), 40));
      this.fault({ kind: "broken", message: `not valid JSON: expected an object, found ${found}` });
    }
    this.resumeAfter = NEXT_LINE;
  }

  private resume(pattern: RegExp): boolean {
    const { window } = this;
    const found = window.after(pattern);
    const sureTo = window.text.length - (this.ended ? 0 : LOOKAHEAD);
    const isSure = found !== undefined && found <= sureTo;
    window.at = isSure ? found : Math.max(window.at, sureTo - (this.ended ? 0 : LOOKAHEAD));
    if (isSure) this.resumeAfter = undefined;
    return isSure;
  }

  /** Nearly every record is a whole line or a whole file, and needs no scan to find its end. */
  private readQuickly(): boolean {
    const { text, at, lineEnd } = this.window;
    if (!this.startsLine || (lineEnd === text.length && !this.ended)) return false;
    const isLine = text[lineEnd - 1] === "}";
    if (!isLine && !(this.isFirst && this.ended && text.endsWith("}"))) return false;
    const json = text.slice(at, isLine ? lineEnd : text.length);
    if (exceeds(json, this.limits[isLine ? "maxLineBytes" : "maxFileBytes"])) return false;
    let value: Json;
    try {
      value = parseJson(json, this.limits.maxDepth);
    } catch {
      return false;
    }
    this.give(value, json, at + json.length);
    return true;
  }

  private readCarefully(): boolean {
    const { text, at, lineEnd } = this.window;
    const scan = scanJson(text, at, this.limits.maxDepth);
    const isCut = scan.failure?.kind === "cut";
    const end = isCut ? text.length : scan.end;
    const isDocument = this.isFirst && this.element === undefined && this.window.after(ONLY_PADDING, end) !== undefined;
    const limit: SizeLimit = end > lineEnd || isDocument ? "maxFileBytes" : "maxLineBytes";
    const json = text.slice(at, end);
    // A long first line is a document if nothing follows it, and only the end of the file shows that.
    const mayBeLongLine =
      isDocument && exceeds(json, this.limits.maxLineBytes) && text.length <= this.limits.maxFileBytes;
    if (exceeds(json, this.limits[limit])) this.skipRecord({ ...tooLarge(limit, this.limits), at });
    else if (!this.ended && (mayBeLongLine || end > text.length - LOOKAHEAD)) return false;
    else if (scan.failure) this.fail(scan, scan.failure, isDocument);
    else this.giveScanned(scan, scan.end);
    return true;
  }

  private fail(scan: Scan, failure: Break, isDocument: boolean): void {
    const { window } = this;
    if (isDocument && scan.json !== undefined) {
      // Documents are not appended to, so this one has lost its end for good.
      const message = "the document is cut off; it was read as far as it goes";
      const dropped = [...scan.dropped, { at: failure.at, kind: "broken" as const, message }];
      this.giveScanned({ ...scan, dropped }, window.text.length);
    } else if (failure.kind === "cut" && window.after(this.nextRecord()) === undefined) {
      const what = window.lineEnd === window.text.length && this.startsLine ? "line" : "record";
      this.fault({ kind: "cut", message: `the last ${what} is cut off` });
      window.at = window.text.length;
    } else {
      this.skipRecord(failure.kind === "cut" ? { ...failure, kind: "broken" } : failure);
    }
  }

  private skipRecord({ at, kind, message }: Break): void {
    const { window } = this;
    this.resumeAfter = this.nextRecord();
    // A line that lacks its end fails only in the next record, which is not to blame.
    const endsEarly = kind === "broken" && at > window.lineEnd && (window.after(this.resumeAfter) ?? at) < at;
    if (endsEarly) this.fault({ kind, message: "not valid JSON: the object is not closed" });
    else this.fault({ kind, message: message + this.columnNote(at), line: window.linesAt([at])[0] });
    this.isFirst = this.startsLine = false;
    if (this.element !== undefined) this.element++;
    // Starting again within a nest that is too deep would only find it too deep once more.
    window.at = kind === "refused" && at > window.at ? at : window.at + 1;
  }

  /** A line number is little help in a file that is one long line. */
  private columnNote(at: number): string {
    const offset = at - this.window.at;
    return this.startsLine && offset > 200 && at < this.window.lineEnd ? ` (column ${this.indent + offset + 1})` : "";
  }

  private nextRecord(): RegExp {
    const { text, at, lineEnd } = this.window;
    const opening = text.slice(at, Math.min(lineEnd, at + LOOKAHEAD));
    const { indent, startsLine } = this;
    return resumePattern({
      opening,
      isWholeLine: opening.length < LOOKAHEAD,
      indent,
      startsLine,
      isInArray: this.element !== undefined,
    });
  }

  private giveScanned({ json = "null", dropped }: Scan, end: number): void {
    const lines = this.window.linesAt(dropped.map((each) => each.at));
    for (const [index, { kind, message }] of dropped.entries()) this.fault({ kind, message, line: lines[index] });
    this.give(parseJson(json, this.limits.maxDepth), json, end);
  }

  private give(value: Json, json: string, end: number): void {
    const { window, element } = this;
    const place: Place = { line: window.line };
    const isOneLine = end <= window.lineEnd;
    if (element !== undefined && isOneLine && !this.startsLine) place.path = `[${element}]`;
    this.sink.record(new FileRecord(value, place, isOneLine ? "" : json, element === 0));
    if (element !== undefined) this.element = element + 1;
    this.isFirst = this.startsLine = false;
    window.at = end;
  }

  private fault(fault: Fault): void {
    this.isArrayDamaged = true;
    this.sink.fault({ line: this.window.line, ...fault });
  }
}
