import { cut, excerpt } from "../events/excerpt.js";
import { isObject, type Json, type JsonObject } from "../events/json.js";
import { isSecretName } from "../events/secrets/secret-names.js";
import { maskJson, maskSecrets } from "../events/secrets/secrets.js";
import { toJson } from "../events/to-json.js";

const MAX_ITEMS = 20;
const MAX_CHARS = 300;
const MAX_KEY_CHARS = 100;
const MAX_KNOWN_KEYS = 500;

const plainKeys = new Set<string>();

/** A masked and bounded copy of what a detector gave. `earlier` is what this made of the episode's last report. */
export function boundedEvidence(evidence: unknown, earlier: JsonObject = {}): JsonObject {
  const flat = copyIfFlat(evidence ?? {}, earlier);
  if (flat) return flat;
  const bounded = maskJson(shrink(toJson(evidence, 4)), shortExcerpt);
  return isObject(bounded) ? bounded : { value: bounded };
}

/** A run that is stuck reports on every call, and nearly always a few plain fields, of which only a count is new. */
function copyIfFlat(evidence: unknown, earlier: JsonObject): JsonObject | undefined {
  const copy: JsonObject = {};
  let count = 0;
  try {
    if (!isObject(evidence) || Object.getPrototypeOf(evidence) !== Object.prototype) return undefined;
    for (const key in evidence) {
      const value = evidence[key];
      if (++count > MAX_ITEMS || !Object.hasOwn(evidence, key) || !isPlainKey(key)) return undefined;
      if (typeof value === "string") copy[key] = value === earlier[key] ? value : shortExcerpt(value);
      else if (typeof value === "boolean") copy[key] = value;
      else if (typeof value === "number" && Number.isFinite(value)) copy[key] = value + 0;
      else if (value !== undefined) return undefined;
    }
  } catch {
    return undefined;
  }
  return copy;
}

/** It says nothing of its value, and stays as it is. */
function isPlainKey(key: string): boolean {
  if (plainKeys.has(key)) return true;
  if (key.length > MAX_KEY_CHARS || key === "value" || key === "__proto__") return false;
  const isPlain = !isSecretName(key) && maskSecrets(key) === key;
  if (isPlain && plainKeys.size < MAX_KNOWN_KEYS) plainKeys.add(key);
  return isPlain;
}

function shortExcerpt(text: string): string {
  return excerpt(text, MAX_CHARS);
}

function shrink(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map(shrink);
  const entries = Object.entries(value).slice(0, MAX_ITEMS);
  return Object.fromEntries(entries.map(([key, field]) => [cut(key, MAX_KEY_CHARS), shrink(field)]));
}
