import { cut, excerpt } from "../events/excerpt.js";
import { isObject, type Json, type JsonObject } from "../events/json.js";
import { maskJson } from "../events/secrets/secrets.js";
import { toJson } from "../events/to-json.js";

const MAX_ITEMS = 20;
const MAX_CHARS = 300;
const MAX_KEY_CHARS = 100;

/** A masked and bounded copy of what a detector gave. */
export function boundedEvidence(evidence: unknown): JsonObject {
  const bounded = maskJson(shrink(toJson(evidence ?? {}, 4)), (text) => excerpt(text, MAX_CHARS));
  return isObject(bounded) ? bounded : { value: bounded };
}

function shrink(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map(shrink);
  const entries = Object.entries(value).slice(0, MAX_ITEMS);
  return Object.fromEntries(entries.map(([key, field]) => [cut(key, MAX_KEY_CHARS), shrink(field)]));
}
