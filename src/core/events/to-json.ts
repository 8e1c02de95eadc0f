import { bytesOfJsonBuffer, decodeBytes, describeBlob, describeBytes, withoutEncodedBinary } from "./binary.js";
import { type Json, type JsonObject, setOwn } from "./json.js";

/** Objects that share children, and arrays with holes, can describe a tree far larger than themselves. */
const MAX_VALUES = 2_000_000;
const TOO_LARGE = "[too large]";
const UNREADABLE = "[unreadable]";

interface Walk {
  ancestors: object[];
  maxDepth: number;
  valuesLeft: number;
  /** Whether binary data is copied, or only described by its size and hash. */
  keepsBinary: boolean;
}

/** Copies any value into plain JSON. It never throws and never touches the original. */
export function toJson(value: unknown, maxDepth = 200): Json {
  return copy(value, { ancestors: [], maxDepth, valuesLeft: MAX_VALUES, keepsBinary: true });
}

/** Like `toJson`, for what is only judged and never passed on: binary data becomes a short note of its size and hash. */
export function toPayload(value: unknown, maxDepth = 200): Json {
  if (typeof value === "string") return withoutEncodedBinary(value);
  return copy(value, { ancestors: [], maxDepth, valuesLeft: MAX_VALUES, keepsBinary: false });
}

/** Any value as prose: an error by its name and message, anything else as JSON. It never throws. */
export function toText(value: unknown, maxDepth?: number): string {
  if (typeof value === "string") return value;
  try {
    if (isError(value)) return errorText(value);
  } catch {
    return UNREADABLE;
  }
  const json = toPayload(value, maxDepth);
  return typeof json === "string" ? json : JSON.stringify(json);
}

/** A shallow copy of an object's own fields, without those that throw when read. Undefined if it is no such object. */
export function readableFields(value: unknown): Record<string, unknown> | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  try {
    if (Array.isArray(value)) return undefined;
    const fields: Record<string, unknown> = {};
    for (const key of Object.keys(value)) setOwn(fields, key, readField(value, key));
    return fields;
  } catch {
    return undefined;
  }
}

/** Whether a copy would lose the content, as with a stream. Such a value counts as unknown, or any two would be equal. */
export function isOpaque(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value === "function";
  try {
    const prototype: object | null = Object.getPrototypeOf(value);
    if (prototype === Object.prototype) return false;
    if (Array.isArray(value) || prototype === null || Object.getPrototypeOf(prototype) === null) return false;
    // Listing the keys of a Buffer would make a string for each of its bytes.
    if (bytesOf(value)) return false;
    if (isResponse(value)) return value.ok;
    if (Symbol.asyncIterator in value || /^(?:Blob|File|Promise)$/.test(tagOf(value))) return true;
    const isKnown = Object.keys(value).length > 0 || isError(value);
    return !isKnown && JSON.stringify(toPayload(value, 2)) === "{}" && tagOf(value) !== "Map";
  } catch {
    return true;
  }
}

function copy(value: unknown, walk: Walk): Json {
  walk.valuesLeft--;
  switch (typeof value) {
    case "string":
      return walk.keepsBinary ? value : withoutEncodedBinary(value);
    case "boolean":
      return value;
    case "number":
      return Number.isFinite(value) ? value + 0 : String(value); // Adding 0 turns -0 into 0, as JSON does.
    case "bigint":
    case "symbol":
      return value.toString();
    case "function":
      return "[function]";
    case "object":
      return value === null ? null : copyGuarded(value, walk);
    default:
      return null;
  }
}

function copyGuarded(value: object, walk: Walk): Json {
  if (walk.ancestors.includes(value)) return "[circular]";
  if (walk.ancestors.length >= walk.maxDepth) return "[too deep]";
  walk.ancestors.push(value);
  try {
    return copyObject(value, walk);
  } catch {
    return UNREADABLE;
  } finally {
    walk.ancestors.pop();
  }
}

function copyObject(value: object, walk: Walk): Json {
  if (Array.isArray(value)) return copyItems(value, walk);
  const jsonBytes = walk.keepsBinary ? undefined : bytesOfJsonBuffer(value);
  if (jsonBytes) return describeBytes(jsonBytes);
  if (Object.getPrototypeOf(value) === Object.prototype && !("toJSON" in value)) return copyFields(value, walk);
  if (isError(value)) return { ...copyFields(value, walk), error: errorText(value) };
  const bytes = bytesOf(value);
  if (bytes) return walk.keepsBinary ? decodeBytes(bytes) : describeBytes(bytes);
  if (isResponse(value)) return { status: value.status, url: value.url };
  // `instanceof` fails for objects from another realm, such as a test runner's sandbox, so the tag decides.
  switch (tagOf(value)) {
    case "Blob":
    case "File":
      return describeBlob(value as Blob);
    case "Map":
    case "Headers":
      return copyEntries([...(value as Map<unknown, unknown>)], walk);
    case "Set":
    case "FormData":
      return copyItems(value as Iterable<unknown>, walk);
    case "RegExp":
    case "URLSearchParams":
      return String(value);
    case "String":
    case "Number":
    case "Boolean":
      return copy(value.valueOf(), walk);
    default:
      return "toJSON" in value && typeof value.toJSON === "function"
        ? copy(value.toJSON(), walk)
        : copyFields(value, walk);
  }
}

function copyItems(items: Iterable<unknown>, walk: Walk): Json[] {
  const copied: Json[] = [];
  for (const item of items) {
    const isFull = walk.valuesLeft <= 0;
    copied.push(isFull ? TOO_LARGE : copy(item, walk));
    if (isFull) break;
  }
  return copied;
}

/** Entries become an object if all keys are strings, so that masking can still know a secret by its name. */
function copyEntries(entries: [unknown, unknown][], walk: Walk): Json {
  const hasNames = entries.every(([key]) => typeof key === "string");
  return hasNames ? copyFields(Object.fromEntries(entries), walk) : copyItems(entries, walk);
}

function copyFields(value: object, walk: Walk): JsonObject {
  const fields: JsonObject = {};
  for (const key of Object.keys(value)) {
    let field: unknown = UNREADABLE;
    try {
      field = (value as Record<string, unknown>)[key];
    } catch {}
    const isFull = walk.valuesLeft <= 0;
    if (field !== undefined) setOwn(fields, key, isFull ? TOO_LARGE : copy(field, walk));
    if (isFull) break;
  }
  return fields;
}

function readField(value: object, key: string): unknown {
  try {
    return (value as Record<string, unknown>)[key];
  } catch {
    return undefined;
  }
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function bytesOf(value: object): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return tagOf(value).endsWith("ArrayBuffer") ? new Uint8Array(value as ArrayBuffer) : undefined;
}

function isError(value: unknown): value is Error {
  return value instanceof Error || tagOf(value) === "Error";
}

/** Naming the global `Response` would make Node load its whole HTTP client. */
function isResponse(value: object): value is Response {
  return tagOf(value) === "Response";
}

/** The text includes the error's cause, since "fetch failed" alone says little. */
function errorText({ name, message, cause }: Error): string {
  const addsDetail = isError(cause) && !String(message).includes(cause.message);
  return `${name}: ${message}${addsDetail ? ` (${cause.message})` : ""}`;
}
