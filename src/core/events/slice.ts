import type { RunSlice } from "./event.js";
import { excerpt } from "./excerpt.js";
import { hashJson } from "./hash.js";
import { isObject, type Json, type JsonObject } from "./json.js";
import { maskJson } from "./secrets/secrets.js";

export const SLICE_FIELDS = ["version", "environment", "user", "tags"] as const satisfies (keyof RunSlice)[];

const MAX_TAGS = 20;
const MAX_LABEL_CHARS = 200;
const WITHHELD = /^\[masked \w{14}\]$/;

/** The fields of a slice that the object has, and no others. */
export function sliceOf(source: RunSlice): RunSlice {
  return Object.fromEntries(SLICE_FIELDS.flatMap((name) => (source[name] ? [[name, source[name]]] : [])));
}

/** Fills in what a run's start leaves out. Tags are merged, and the run's own come out on top. */
export function withDefaults<Start extends RunSlice>(start: Start, defaults: RunSlice): Start {
  const tags = defaults.tags && start.tags && { tags: { ...namedTags(defaults.tags), ...namedTags(start.tags) } };
  return { ...start, ...sliceOf(defaults), ...sliceOf(start), ...tags };
}

/** A version, a user or a model's name as it is kept: masked, and on one short line. */
export function label(value: Json): string {
  return excerpt(typeof value === "string" ? value : JSON.stringify(value), MAX_LABEL_CHARS);
}

/** What `capture: none` keeps of a user or a tag's value. Equal values stay equal, so runs can still be grouped. */
export function withheldLabel(text: string): string {
  return text === "" || WITHHELD.test(text) ? text : `[masked ${hashJson(text)}]`;
}

/**
 * A field of a slice as it is kept. It is cut and not refused, because a run whose start is refused goes unwatched.
 * It is the very same value if nothing had to change.
 */
export function sealSliceField(name: string, value: Json, keepsText: boolean): Json {
  const personal = (text: Json): string => (keepsText ? label(text) : withheldLabel(label(text)));
  if (name !== "tags") return name === "user" ? personal(value) : label(value);
  const given = Object.entries(namedTags(value)).filter(([, tag]) => tag !== null);
  const masked = maskJson(Object.fromEntries(given.slice(0, MAX_TAGS)));
  const tags = Object.fromEntries(Object.entries(masked ?? {}).map(([key, tag]) => [label(key), personal(tag)]));
  return JSON.stringify(tags) === JSON.stringify(value) ? value : tags;
}

/** A whole slice as it is kept. */
export function sealSlice(slice: RunSlice, keepsText: boolean): RunSlice {
  return Object.fromEntries(
    Object.entries(slice).map(([name, value]) => [name, sealSliceField(name, value, keepsText)]),
  );
}

/** Several tracing libraries give tags as a list of names. */
function namedTags(tags: Json): JsonObject {
  return isObject(tags) ? tags : Object.fromEntries([tags].flat().map((tag) => [label(tag), "true"]));
}
