import { type Json, parseEmbeddedJson } from "../../../core/events/json.js";
import { fromJsonText } from "../otlp/attributes.js";

const TOKEN =
  /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|\b(?:True|False|None|nan)\b|\}\s+(?=\{)|\b(?:UUID|Decimal)\(('[^']{0,60}')\)|datetime\.datetime\((?:[^()]|\([^()]{0,80}\)){0,200}\)|\u00a0|\barray\(|,\s+dtype=object\)/g;
const ESCAPE = /\\(?:x(\w{2})|u(\w{4})|U(00\w{6})|(.))/g;
const WORDS = new Map([
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
  ["nan", "null"],
]);
const LETTERS = new Map([
  ["n", "\n"],
  ["r", "\r"],
  ["t", "\t"],
]);

/** The value of a cell. It may be JSON text, or a list or dict as Python prints it, which is what pandas writes to CSV. */
export function cellValue(cell: Json | undefined): Json | undefined {
  const value = fromJsonText(cell);
  if (typeof value !== "string" || !/^\[*\{?'/.test(value)) return value;
  return parseEmbeddedJson(value.replace(TOKEN, asJson)) ?? value;
}

function asJson(token: string, wrapped: string | undefined): string {
  const quoted = wrapped ?? (/^['"]/.test(token) ? token : undefined);
  if (quoted !== undefined) return JSON.stringify(quoted.slice(1, -1).replace(ESCAPE, unescaped));
  // NumPy prints an array without commas.
  if (token.startsWith("}")) return "},";
  return token.startsWith("datetime") ? "null" : (WORDS.get(token) ?? "");
}

function unescaped(_escape: string, byte?: string, short?: string, long?: string, letter = ""): string {
  const code = Number.parseInt(byte ?? short ?? long ?? "", 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : (LETTERS.get(letter) ?? letter);
}
