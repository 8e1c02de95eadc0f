import { type Json, type JsonObject, setOwn } from "../json.js";
import { isSecretName } from "./secret-names.js";
import { MASK, SECRET_RULES } from "./secret-rules.js";

export { MASK };

const MAX_ROUNDS = 5;
const MIN_SECRET_CHARS = 8;

/** Hides keys, tokens and passwords. Masking twice changes nothing more. */
export function maskSecrets(text: string): string {
  if (text.length < MIN_SECRET_CHARS) return text;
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
    const items = value.map((item, index) =>
      isSecret(nameBefore(value, index), item) ? MASK : maskJson(item, maskText),
    );
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  const masked: JsonObject = {};
  let isChanged = false;
  for (const [key, field] of Object.entries(value)) {
    const [name, kept] = [maskSecrets(key), isSecret(nameOf(value, key), field) ? MASK : maskJson(field, maskText)];
    isChanged ||= name !== key || kept !== field;
    setOwn(masked, name, kept);
  }
  return isChanged ? masked : value;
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
