import { sealPayload } from "../../../../core/engine/seal.js";
import { isObject, type Json, parseEmbeddedJson } from "../../../../core/events/json.js";
import { MASK, maskJson, maskSecrets, withoutColours } from "../../../../core/events/secrets/secrets.js";
import { digest } from "../digest.js";

/** Gives the text by which a secret that is an object or a list is told from others. */
type Identify = (secret: Json) => string;

const MASKS = /(?:\[masked\])+/;

/**
 * Masks what `sealPayload` masks, but each mask holds a fingerprint of its secret, as in `[masked:3f9c…]`.
 * Two payloads are then equal only if the originals were. Masking such a payload again removes the fingerprints.
 */
export function maskWithFingerprints(payload: Json, identify: Identify = JSON.stringify): Json {
  const masked = sealPayload(payload, Number.POSITIVE_INFINITY);
  if (masked === payload) return payload;
  const fields = typeof payload === "string" ? parseEmbeddedJson(payload) : undefined;
  if (fields === undefined) return fingerprintMasks(payload, masked, identify);
  return JSON.stringify(fingerprintMasks(fields, maskJson(fields), identify));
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
  if (secret === MASK) return MASK;
  const hex = digest(secret);
  // Errors that differ only in words with digits have the same cause, so a fingerprint has digits only if its secret has.
  const fingerprint = /\d/.test(secret) ? hex : hex.replace(/\d/g, (digit) => "ghijklmnop".charAt(Number(digit)));
  return `[masked:${fingerprint}]`;
}
