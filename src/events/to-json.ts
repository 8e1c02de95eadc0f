import { type Json, type JsonObject, setOwn } from "./json.js";

/** Objects that share children can describe a tree far larger than themselves. */
const MAX_NODES = 1_000_000;

interface Walk {
  ancestors: object[];
  maxDepth: number;
  nodesLeft: number;
}

/** Copies any value into plain JSON. It never throws and never touches the original. */
export function toJson(value: unknown, maxDepth = 200): Json {
  return typeof value === "string" ? value : copy(value, { ancestors: [], maxDepth, nodesLeft: MAX_NODES });
}

function copy(value: unknown, walk: Walk): Json {
  switch (typeof value) {
    case "string":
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
  if (walk.nodesLeft-- <= 0) return "[too large]";
  walk.ancestors.push(value);
  try {
    return copyObject(value, walk);
  } catch {
    return "[unreadable]";
  } finally {
    walk.ancestors.pop();
  }
}

function copyObject(value: object, walk: Walk): Json {
  if (Array.isArray(value)) return Array.from(value, (item) => copy(item, walk));
  if (Object.getPrototypeOf(value) === Object.prototype && !("toJSON" in value)) return copyFields(value, walk);
  if (value instanceof Error) return { ...copyFields(value, walk), error: `${value.name}: ${value.message}` };
  if (value instanceof ArrayBuffer) return decodeBytes(new Uint8Array(value));
  if (ArrayBuffer.isView(value)) return decodeBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (value instanceof Map || value instanceof Set) return Array.from(value, (item) => copy(item, walk));
  if (value instanceof RegExp || value instanceof URLSearchParams) return String(value);
  if (typeof Response === "function" && value instanceof Response) return { status: value.status, url: value.url };
  if ("toJSON" in value && typeof value.toJSON === "function") return copy(value.toJSON(), walk);
  return copyFields(value, walk);
}

function copyFields(value: object, walk: Walk): JsonObject {
  const fields: JsonObject = {};
  for (const key of Object.keys(value)) {
    const field: unknown = Reflect.get(value, key);
    if (field !== undefined) setOwn(fields, key, copy(field, walk));
  }
  return fields;
}

/** Text stays readable; other bytes keep their identity, one character each. */
function decodeBytes(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("latin1").decode(bytes);
  }
}
