import { isObject, type Json } from "../json.js";
import { maskAssignments, maskSecretManifests, maskValuesBeforeNames } from "./secret-assignments.js";
import { kindOfName, NAME_STEM } from "./secret-names.js";
import { MASK, withoutColours } from "./secrets.js";

// Every guarded call is hashed, and masking takes several times as long as that. These tests spare it nearly all calls.

/** The text around a secret that has no name: a URL's password, a card number, a header, SQL or a command. */
const UNNAMED = String.raw`:\/\/\S{1,300}@|\d\d\d\d[\d -]\d\d\d[\d -]{6}|bearer |basic \S{8}|identified |mysql|curl [^\n]{0,200}-u`;
const ANY_HINT = new RegExp(`${NAME_STEM}|${UNNAMED}`, "i");
const UNASSIGNED = new RegExp(`${UNNAMED}|sshpass|requirepass|set password|;.?pwd=|</(?:pass|secret|api)`, "i");
/** A longer text is not the name of a field, nor a flag or a header before its value. */
const MAX_NAME_CHARS = 100;
const SMALLEST_CARD_NUMBER = 1e13;

/** True of every value in which masking finds a secret that could be guessed, and of few others. */
export function mayHoldWeakSecret(value: Json | undefined): boolean {
  if (typeof value === "string") return hasHint(withoutColours(value));
  if (typeof value === "number") return value >= SMALLEST_CARD_NUMBER;
  if (Array.isArray(value)) return value.some(mayHoldWeakSecret);
  if (!isObject(value)) return false;
  for (const key in value) if (mayHoldWeakSecret(key) || mayHoldWeakSecret(value[key])) return true;
  return false;
}

function hasHint(text: string): boolean {
  if (!ANY_HINT.test(text)) return false;
  if (UNASSIGNED.test(text) || (text.length <= MAX_NAME_CHARS && kindOfName(text) !== undefined)) return true;
  return maskAssignments(maskSecretManifests(maskValuesBeforeNames(text, MASK), MASK), MASK) !== text;
}
