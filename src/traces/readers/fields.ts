import { isObject, type Json, type JsonObject, parseEmbeddedJson } from "../../core/events/json.js";

// Any field of a trace may have any type, so readers access fields only through these functions.

export function asObject(value: Json | undefined): JsonObject | undefined {
  return isObject(value) ? value : undefined;
}

export function asArray(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function asObjects(value: Json | undefined): JsonObject[] {
  return asArray(value).filter((item): item is JsonObject => isObject(item));
}

export function asString(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** An id, whether it was written as a string or as a number. */
export function asId(value: Json | undefined): string | undefined {
  return typeof value === "number" ? String(value) : asString(value) || undefined;
}

/** The value at a path of keys, or undefined where the path breaks off. */
export function at(value: Json | undefined, ...keys: string[]): Json | undefined {
  let found = value;
  for (const key of keys) found = asObject(found)?.[key];
  return found;
}

/** The object or list that a field holds as JSON text, as the rows of a database do. Any other value is given back. */
export function unquoted(value: Json | undefined): Json | undefined {
  return (typeof value === "string" && parseEmbeddedJson(value)) || value;
}

/** The objects of a field that holds either a list or a single one. */
export function oneOrMany(value: Json | undefined): JsonObject[] {
  return isObject(value) ? [value] : asObjects(value);
}

/** The text of a message's content: a string, or the text of its parts. Undefined if it holds no text. */
export function contentText(content: Json | undefined): string | undefined {
  if (!Array.isArray(content)) return partText(content);
  const texts = content.map(partText).filter((text) => text !== undefined);
  return texts.length === 0 ? undefined : texts.join("\n");
}

function partText(part: Json | undefined): string | undefined {
  if (!isObject(part)) return asString(part);
  return asString(part.text) ?? (part.type === "text" ? asString(part.content) : undefined);
}
