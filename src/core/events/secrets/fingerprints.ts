import { hashJson } from "../hash.js";
import { isObject, type Json, parseEmbeddedJson } from "../json.js";
import { MASK, maskJson, maskSecrets, withoutColours } from "./secrets.js";
import { mayHoldWeakSecret } from "./weak-secret-hints.js";

// Whoever has a masked text and a hash of its original can test guesses at what the masks hide. So a secret that could
// be guessed counts in a hash only by a fingerprint of ten bits, which one guess in 1,296 fits. The fingerprint is of
// the secret alone, so the hashes of many texts that hold it tell no more than one does.

/** Gives the text by which a secret that is an object or a list is told from others. */
type Identify = (secret: Json) => string;

const MASKS = /(?:\[masked\])+/;
const FINGERPRINTED = /^\[masked(?::\w{2,15})?\]$/;
const WEAK_FINGERPRINTS = 36 ** 2;
const MIN_RANDOM_CHARS = 20;

/** A hash that may be stored. It is that of `hashJson`, unless the value holds a secret. */
export function safeHash(value: Json): string {
  return hashJson(withoutWeakSecrets(value));
}

/** The value in a form of which a hash or a sum may be stored. */
export function withoutWeakSecrets(value: Json): Json {
  return mayHoldWeakSecret(value) ? maskWithFingerprints(value) : value;
}

/**
 * Masks a payload, but each mask holds a fingerprint of its secret, as in `[masked:k30]`. Two payloads are then nearly
 * always equal only if the originals were. Plain masking removes the fingerprints.
 */
export function maskWithFingerprints(payload: Json, identify: Identify = JSON.stringify): Json {
  const fields = (typeof payload === "string" ? parseEmbeddedJson(payload) : undefined) ?? payload;
  const masked = maskJson(fields);
  if (masked === fields) return payload;
  const fingerprinted = fingerprintMasks(fields, masked, identify);
  return fields === payload ? fingerprinted : JSON.stringify(fingerprinted);
}

function fingerprintMasks(original: Json, masked: Json, identify: Identify): Json {
  if (typeof original === "string" && typeof masked === "string") return fingerprintText(original, masked);
  if (masked === MASK) return maskOf(identify(original));
  if (Array.isArray(original) && Array.isArray(masked)) {
    return original.map((item, index) => fingerprintMasks(item, masked[index] ?? null, identify));
  }
  if (!isObject(original) || !isObject(masked)) return masked;
  return Object.fromEntries(
    Object.entries(original).map(([key, field]) => {
      const maskedKey = maskSecrets(key);
      // Keys that are secrets all become one key when they are masked, so such a field is hidden whole.
      const maskedField = maskedKey === key ? (masked[key] ?? null) : MASK;
      return [fingerprintText(key, maskedKey), fingerprintMasks(field, maskedField, identify)];
    }),
  );
}

/** Finds what each mask hides by looking for the text around it in the original. */
function fingerprintText(given: string, masked: string): string {
  if (masked === given) return masked;
  const original = withoutColours(masked) === masked ? withoutColours(given) : given;
  const [opening = "", ...kept] = masked.split(MASKS);
  let text = opening;
  let start = opening.length;
  for (const [index, after] of kept.entries()) {
    const end = index === kept.length - 1 ? original.length - after.length : original.indexOf(after, start + 1);
    text += maskOf(original.slice(start, end)) + after;
    start = end + after.length;
  }
  return text;
}

function maskOf(secret: string): string {
  if (FINGERPRINTED.test(secret)) return secret;
  const hash = isRandom(secret) ? hashJson(secret) : weakFingerprint(secret);
  const letters = hash.replace(/\d/g, (digit) => "ABCDEFGHIJ".charAt(Number(digit)));
  // Errors that differ only in words with digits have the same cause, so a fingerprint has a digit only if its secret has.
  return `[masked:${letters}${/\d/.test(secret) ? "0" : ""}]`;
}

/** A mask may take in words beside its secret. They only add to the sum, and so tell nothing more of the secret. */
function weakFingerprint(secret: string): string {
  const words = secret.split(/[\s"'\\]/).filter((word) => word !== "");
  const sum = words.reduce((total, word) => total + Number.parseInt(hashJson(word).slice(-2), 36), 0);
  return (sum % WEAK_FINGERPRINTS).toString(36).padStart(2, "0");
}

/** A key or a token that a machine has made. Calls may differ in nothing else, as when they page through a list. */
export function isRandom(secret: string): boolean {
  return secret.length >= MIN_RANDOM_CHARS && !/[^\w+/=.~-]/.test(secret) && /\d[A-Za-z]{1,40}\d/.test(secret);
}
