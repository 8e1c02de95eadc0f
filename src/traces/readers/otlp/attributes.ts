import { type Json, type JsonObject, parseEmbeddedJson, setOwn } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { asId } from "../fields.js";

/** What instrumentations write in place of hidden content. Taken as content, it would make all calls look the same. */
const PLACEHOLDER = /^(?:__REDACTED__|\[REDACTED\]|<redacted>|<not serializable>|<not specified>)$/i;

export function unlessHidden(value: Json | undefined): Json | undefined {
  return value === null || (typeof value === "string" && PLACEHOLDER.test(value)) ? undefined : value;
}

/** The value of the first key that has one. */
export function valueAt(attributes: JsonObject, ...keys: string[]): Json | undefined {
  return firstAt(attributes, keys, (value) => value);
}

export function nameAt(attributes: JsonObject, ...keys: string[]): string | undefined {
  return firstAt(attributes, keys, asId);
}

export function numberAt(attributes: JsonObject, ...keys: string[]): number | undefined {
  return firstAt(attributes, keys, readNumber);
}

/** Attributes often cannot hold structure, so it comes as JSON text. */
export function jsonAt(attributes: JsonObject, ...keys: string[]): Json | undefined {
  return firstAt(attributes, keys, fromJsonText);
}

/** The object, list or quoted string that a text spells; any other value as it is. */
export function fromJsonText(value: Json | undefined): Json | undefined {
  if (typeof value !== "string") return value;
  if (!value.startsWith('"')) return parseEmbeddedJson(value) ?? value;
  try {
    const unquoted: string = JSON.parse(value);
    return parseEmbeddedJson(unquoted) ?? unquoted;
  } catch {
    return value;
  }
}

/** The items of a list that was flattened into `prefix.N.rest`, by N, each keyed by its `rest`. */
export function listAt(attributes: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, JsonObject>();
  for (const [key, value] of Object.entries(attributes)) {
    const match = key.startsWith(prefix) && /^\.(\d{1,9})\.(.+)/.exec(key.slice(prefix.length));
    if (!match) continue;
    const item = items.get(Number(match[1])) ?? {};
    setOwn(item, match[2] ?? "", value);
    items.set(Number(match[1]), item);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
}

function firstAt<Value>(
  attributes: JsonObject,
  keys: string[],
  read: (value: Json) => Value | undefined,
): Value | undefined {
  for (const key of keys) {
    const value = unlessHidden(attributes[key]);
    const found = value === undefined ? undefined : read(value);
    if (found !== undefined) return found;
  }
  return undefined;
}
