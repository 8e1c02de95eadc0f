import { isOwnKey, type Json, type JsonObject, setOwn } from "../json.js";
import { lazy } from "../lazy.js";
import { Sieve } from "../sieve.js";
import { isSecretName } from "./secret-names.js";
import { MASK, secretRules } from "./secret-rules.js";

export { MASK };

const MAX_ROUNDS = 5;
const MIN_SECRET_CHARS = 8;

const sieve = lazy(() => new Sieve(secretRules()));

/** False for most texts. Then no part of it holds a secret either, however its white space is changed. */
export function mayHoldSecret(text: string): boolean {
  return text.length >= MIN_SECRET_CHARS && sieve().rulesFor(text).length > 0;
}

/** Hides keys, tokens and passwords. Masking twice changes nothing more. */
export function maskSecrets(text: string): string {
  if (text.length < MIN_SECRET_CHARS) return text;
  const rules = sieve().rulesFor(text);
  if (rules.length === 0) return text;
  let before = text;
  // A mask can lay bare a secret that was glued to the first.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let masked = before;
    for (const { mask } of rules) masked = mask(masked);
    if (masked === before) break;
    before = masked;
  }
  return before;
}

/**
 * Masks every string in a value, and the whole of any field whose name says that it is a secret.
 * `maskText` may do more to a string than mask it.
 */
export function maskJson(value: Json, maskText: (text: string) => string = maskSecrets): Json {
  if (typeof value === "string") return maskText(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    return value.map((item, index) => (isSecret(nameBefore(value, index), item) ? MASK : maskJson(item, maskText)));
  }
  const masked: JsonObject = {};
  for (const key in value) {
    if (!isOwnKey(value, key)) continue;
    const field = value[key] as Json;
    setOwn(masked, maskSecrets(key), isSecret(nameOf(value, key), field) ? MASK : maskJson(field, maskText));
  }
  return masked;
}

/** False for most values, which `maskJson` would only copy. */
export function needsMasking(value: Json): boolean {
  if (typeof value === "string") return maskSecrets(value) !== value;
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value))
    return value.some((item, index) => isSecret(nameBefore(value, index), item) || needsMasking(item));
  for (const key in value) {
    const field = value[key] as Json;
    if (isOwnKey(value, key) && (isSecret(nameOf(value, key), field) || needsMasking(key) || needsMasking(field)))
      return true;
  }
  return false;
}

/** Lists of headers and of environment variables hold `{ name, value }`. */
function nameOf(fields: JsonObject, key: string): Json | undefined {
  return key === "value" ? (fields.name ?? fields.key) : key;
}

function isSecret(name: Json | undefined, value: Json): boolean {
  const holdsValue = value !== null && value !== "" && typeof value !== "boolean";
  return holdsValue && typeof name === "string" && isSecretName(name);
}

/** The flag before an argument, or the header before its value. */
function nameBefore(list: readonly Json[], index: number): string | undefined {
  const before = index === 0 ? undefined : list[index - 1];
  return typeof before === "string" && /^(?:--[\w-]+|x-[\w-]+|authorization|cookie)$/i.test(before)
    ? before
    : undefined;
}
