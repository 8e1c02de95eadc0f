import { isObject, type Json } from "../../events/json.js";
import { withoutWeakSecrets } from "../../events/secrets/fingerprints.js";
import { wordSet, wordsOf } from "../text/words.js";
import { markOf, valuesInText } from "./find-values.js";

const ID_WORDS = wordSet("id ids uuid number ref reference iban sku");
/** The caller is meant to make these ids up. */
const OWN_ID_WORDS = wordSet("idempotency request correlation client external trace new phone version");
/** An id that shows what it is: `card_5530917`, `ORD-7731`. A year makes a name, as in `report-2024`. */
const PREFIXED_ID = /^#?[a-z][a-z_]{0,30}[_-](?!(?:19|20)\d\d)\d{4,}$/i;
const NAME_WORDS = wordSet("name title label tag branch slug key password path file filename");
const MAX_CHARS = 2000;
const MAX_REFERENCES = 20;

/**
 * The fingerprints, joined, of the values by which a call refers to things that must exist: each argument that is
 * nothing but an id, an address or a link. A value inside prose may be an example or common knowledge.
 */
export function referencesIn(args: Json | undefined): string | undefined {
  if (args === undefined || referencesUnder("", args).length === 0) return undefined;
  // The fingerprint of a password would confirm a guess at it.
  return [...new Set(referencesUnder("", withoutWeakSecrets(args)))].slice(0, MAX_REFERENCES).join("") || undefined;
}

function referencesUnder(field: string, value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => referencesUnder(field, item));
  if (isObject(value)) return Object.entries(value).flatMap(([name, inner]) => referencesUnder(name, inner));
  const text = String(value);
  const marks = text.length <= MAX_CHARS ? marksFor(field, text) : [];
  const found = marks.length > 0 ? [...valuesInText(text).keys()] : [];
  return marks.flatMap((mark) => found.filter((each) => markOf(each) === mark)).slice(0, 1);
}

/** The kinds of value that must have a source, best first. A hash may be shortened, and a link built round an id. */
function marksFor(field: string, text: string): string[] {
  if (/^https?:\S+$/.test(text)) return ["H", "I", "L"];
  if (/^[\w.+-]+@[\w.-]+$/.test(text)) return ["A"];
  return /^#?[\w-]+$/.test(text) && isId(wordsOf(field), text) ? ["H", "I"] : [];
}

function isId(field: readonly string[], text: string): boolean {
  if (field.some((word) => OWN_ID_WORDS.has(word))) return false;
  const last = field.at(-1) ?? "";
  return ID_WORDS.has(last) || (!NAME_WORDS.has(last) && PREFIXED_ID.test(text));
}
