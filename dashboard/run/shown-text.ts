import { cut, stripTerminalCodes } from "../../src/core/events/excerpt.js";
import { isObject, parseEmbeddedJson } from "../../src/core/events/json.js";
import { printable } from "../../src/core/events/printable.js";
import { printableLines } from "../ui/text.js";
import { labelOf } from "../ui/wording.js";

const LINE_CHARS = 240;
const FIELD_CHARS = 600;
const UNBROKEN_CHARS = 60;

/** Lines and tabs are kept. What could hide or reorder text is spelled out, and colour codes go. */
export function visible(text: string): string {
  return printableLines(stripTerminalCodes(text));
}

/** A whole value. An object has a line for each field, so that code and logs within it keep their own lines. */
export function inFull(value: unknown): string {
  const data = dataIn(value);
  const fields = isObject(data) ? Object.entries(data) : [];
  if (fields.length === 0) return visible(spread(data));
  const lines = fields.map(([name, field]) => {
    const text = visible(field === "" ? '""' : spread(field));
    const isPassage = typeof field === "string" && text.includes("\n");
    return `${printable(name)}:${isPassage ? `\n${text}`.replaceAll("\n", "\n  ") : ` ${text}`}`;
  });
  return lines.join("\n");
}

/** The start of any value on one line. An object reads as `name: value, name: value`. */
export function oneLine(value: unknown, maxLength = LINE_CHARS): string {
  const data = dataIn(value);
  const fields = isObject(data) ? Object.entries(data).slice(0, 20) : [];
  const text =
    fields.length > 0 ? fields.map(([name, field]) => `${name}: ${compact(field)}`).join(", ") : compact(data);
  const opening = stripTerminalCodes(text.trimStart().slice(0, maxLength * 8));
  return cut(printable(opening.replace(/\s+/g, " ").trim()), maxLength);
}

/** `finishReason` as "Finish reason". */
export function fieldName(name: string): string {
  return labelOf(name.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
}

/** A small value, for a list of fields. */
export function wordValue(value: unknown): string {
  if (typeof value === "number") return value.toLocaleString("en-US", { maximumFractionDigits: 4 });
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return value.map(wordValue).join(", ") || "None";
  return oneLine(value, FIELD_CHARS);
}

/** Tools often answer with JSON inside a text. */
export function dataIn(value: unknown): unknown {
  return typeof value === "string" ? (parseEmbeddedJson(value) ?? value) : value;
}

/** Under `capture: none`, and for a secret, this stands in for a whole value. */
export function isWithheld(value: unknown): boolean {
  return typeof value === "string" && /^\[masked(?: \w{14})?\]$/.test(value);
}

function compact(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

function spread(value: unknown): string {
  const text = compact(value);
  return typeof value === "string" || text.length <= UNBROKEN_CHARS ? text : JSON.stringify(value, null, 2);
}
