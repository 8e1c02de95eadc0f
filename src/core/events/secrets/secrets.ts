import { type Json, type JsonObject, setOwn } from "../json.js";
import { isCardField, isIdLabel } from "./card-numbers.js";
import { PAIRED_NAME } from "./secret-assignments.js";
import { isSecretField } from "./secret-names.js";
import { MASK, SECRET_RULES } from "./secret-rules.js";

export { MASK };

const MAX_ROUNDS = 5;
const MIN_SECRET_CHARS = 8;
/** A colour code, also as JSON writes it. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are what it matches
const COLOUR = /(?:\u001b|\\{1,4}u001[bB])\[[\d;]{0,40}[mK]/g;

/** Hides keys, tokens and passwords. Masking twice changes nothing more. */
export function maskSecrets(text: string): string {
  if (text.length < MIN_SECRET_CHARS) return text;
  // Programs such as grep and jq colour a name, or part of it. A text that has a secret loses its colours.
  const plain = withoutColours(text);
  const masked = applyRules(plain);
  if (plain === text || masked !== plain) return masked;
  return applyRules(text);
}

export function withoutColours(text: string): string {
  return text.includes("\u001b") || text.includes("\\u001") ? text.replace(COLOUR, "") : text;
}

function applyRules(text: string): string {
  let before = text;
  // Masking one secret can reveal the start of another that was joined to it.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let masked = before;
    for (const mask of SECRET_RULES) masked = mask(masked);
    if (masked === before) break;
    before = masked;
  }
  return before;
}

/**
 * Masks every string in a value, and the whole of any field whose name says that it is a secret.
 * It gives the very same value if nothing had to change. `maskText` may do more to a string than mask it.
 */
export function maskJson(value: Json, maskText: (text: string) => string = maskSecrets): Json {
  if (typeof value === "string") return maskText(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => (isSecretItem(value, index) ? MASK : maskJson(item, maskText)));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  const masked: JsonObject = {};
  let isChanged = false;
  for (const [key, field] of Object.entries(value)) {
    const [name, kept] = [maskSecrets(key), maskField(value, key, field, maskText)];
    isChanged ||= name !== key || kept !== field;
    setOwn(masked, name, kept);
  }
  return isChanged ? masked : value;
}

function maskField(fields: JsonObject, key: string, field: Json, maskText: (text: string) => string): Json {
  // Lists of headers and of environment variables hold `{ name, value }`.
  const isValue = key === "value" || key === "Value" || key === "ParameterValue";
  const name = isValue ? (fields.name ?? fields.key ?? fields.Name ?? fields.Key ?? fields.ParameterKey) : key;
  const isManifestData = key === "data" && fields.kind === "Secret";
  if (isManifestData || (typeof name === "string" && isSecretField(withoutColours(name), field))) return MASK;
  if (typeof field === "number") return isCardField(key, field) ? MASK : field;
  const kept = maskJson(field, maskText);
  return kept === MASK && /^\d+$/.test(String(field)) && isIdLabel(key) ? field : kept;
}

/** An argument after its flag, a header after its name, or the second of a pair that opens with a variable. */
function isSecretItem(list: readonly Json[], index: number): boolean {
  const name = index === 0 ? undefined : list[index - 1];
  if (typeof name !== "string" || name.length > 100) return false;
  const plain = withoutColours(name);
  const isPaired = PAIRED_NAME.test(plain) || (list.length === 2 && /^[A-Z\d_]+$/.test(plain));
  return isPaired && isSecretField(plain, list[index]);
}
