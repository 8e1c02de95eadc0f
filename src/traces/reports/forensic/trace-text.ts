import type { Settings } from "../../../core/config/settings.js";
import { sealPayload } from "../../../core/engine/seal.js";
import { excerpt, stripTerminalCodes } from "../../../core/events/excerpt.js";
import { isObject, type Json, parseEmbeddedJson } from "../../../core/events/json.js";
import { code, type Inline, muted, type TimelineRow } from "./document.js";

const LINE_CHARS = 160;
const PAYLOAD_CHARS = 3000;
const SENTENCE_CHARS = 2000;
const NOT_CAPTURED = "(not captured)";

/** A name, an id or a path. It is shown under any `capture` setting, with secrets masked. */
export function safeName(name: string, maxLength = 200): string {
  return excerpt(name, maxLength) || '""';
}

/** A sentence of Telltale's own, which marks the calls that it quotes with backticks. */
export function sentence(text: string): Inline {
  return excerpt(text, SENTENCE_CHARS)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 1 ? code(part) : part));
}

/** The value with its secrets masked. Colour codes go first, since one may stand right before a secret. */
export function masked(value: unknown): Json {
  const strip = (_: string, each: unknown): unknown => (typeof each === "string" ? stripTerminalCodes(each) : each);
  const parsed = typeof value === "string" ? (parseEmbeddedJson(value) ?? value) : value;
  return sealPayload(JSON.parse(JSON.stringify(parsed ?? null, strip)), Number.POSITIVE_INFINITY);
}

/** All of a trace's payloads enter a report through this class: masked and cut, or under `capture: none` not at all. */
export class TraceText {
  readonly isCaptured: boolean;

  constructor({ capture }: Pick<Settings, "capture">) {
    this.isCaptured = capture !== "none";
  }

  /** One line of what a person or a model wrote. */
  prose(value: unknown, maxLength = LINE_CHARS): Inline {
    if (value === undefined) return [];
    if (!this.isCaptured) return [muted(NOT_CAPTURED)];
    return [excerpt(compact(masked(value)), maxLength) || muted("(empty)")];
  }

  /** One line of arguments, output or other data. */
  data(value: unknown, maxLength = LINE_CHARS): Inline {
    return this.prose(value, maxLength).map((span) => (typeof span === "string" ? code(span) : span));
  }

  /** The longer form of each value that does not fit on one line. */
  payloads(values: Record<string, unknown>): TimelineRow["payloads"] {
    if (!this.isCaptured) return [];
    return Object.entries(values)
      .filter(([, value]) => this.isAbridged(value))
      .map(([label, value]) => ({ label, text: String(sealPayload(spread(masked(value)).trimEnd(), PAYLOAD_CHARS)) }));
  }

  isAbridged(value: unknown): boolean {
    const line = compact((value ?? null) as Json).trim();
    return line.length > LINE_CHARS || /\n|\\n/.test(line);
  }
}

function compact(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Puts each field on its own line, so that code and output in a field keep their line breaks. */
function spread(value: Json): string {
  if (!isObject(value)) return typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return Object.entries(value)
    .map(([name, field]) => {
      const text = typeof field === "string" ? field : JSON.stringify(field, null, 2);
      return `${name}:${typeof field === "string" && field.includes("\n") ? "\n" : " "}${text}`;
    })
    .join("\n");
}
