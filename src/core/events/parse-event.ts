import type { AnyEvent } from "./event.js";
import {
  ENVELOPE_FIELDS,
  EVENT_FIELDS,
  EVENT_TYPES,
  type FieldKind,
  isEventType,
  REQUIRED_FIELDS,
} from "./event-fields.js";
import { excerpt } from "./excerpt.js";
import { isObject, setOwn } from "./json.js";
import { DEFAULT_LIMITS, type Limits } from "./limits.js";
import { nearMiss, readBoolean, readNumber, snakeCase } from "./spelling.js";
import { parseTime } from "./time.js";
import { isOpaque, readableFields, toPayload, toText } from "./to-json.js";

type ParsedEvent = { event: AnyEvent; warning?: string; problem?: never } | { problem: string; event?: never };

interface Field {
  name: string;
  kind: FieldKind;
}

interface Schema {
  /** By the camelCase and the snake_case form of their names. */
  fields: Map<string, Field>;
  required: readonly string[];
}

const CUSTOM_TYPE: Schema = { fields: bySpelling(ENVELOPE_FIELDS), required: [] };
/** Each is made at its first use, since a hook starts afresh for each call and reads few types. */
const schemas = new Map<string, Schema>();
const SYNONYMS = new Map([
  ["canceled", "cancelled"],
  ["success", "ok"],
  ["failed", "error"],
]);

/**
 * Validates an event and copies it into plain data with camelCase fields and a time in milliseconds.
 * Written by hand because it runs on every call of a guarded agent.
 */
export function parseEvent(given: unknown, limits: Limits = DEFAULT_LIMITS): ParsedEvent {
  try {
    if (isObject(given)) return parseFields(given, limits);
  } catch {
    // A getter or a proxy threw, which is too rare to guard each read against.
    const readable = readableFields(given);
    if (readable) return parseFields(readable, limits);
  }
  return { problem: `an event must be an object, not ${show(given)}` };
}

function parseFields(input: Record<string, unknown>, limits: Limits): ParsedEvent {
  const written = Object.hasOwn(input, "type") ? input.type : undefined;
  const type = typeof written === "string" ? written.trim() : "";
  if (type === "") return { problem: 'an event needs a "type", such as "tool_call"' };
  if (type.length > limits.maxNameLength) return { problem: `"type" must be ${expectation("name", limits)}` };
  const schema = schemas.get(type) ?? makeSchema(type);
  const event: AnyEvent = { type };
  for (const key of Object.keys(input)) {
    const value = input[key];
    if (value === undefined || key === "type") continue;
    const field = schema.fields.get(key);
    if (field === undefined) {
      setOwn<unknown>(event, key, toPayload(value, limits.maxDepth));
    } else if (!isAbsent(value, field)) {
      const read = readField(value, field.kind, limits);
      if (read === undefined) {
        return { problem: `${type}: "${key}" must be ${expectation(field.kind, limits)}, not ${show(value)}` };
      }
      event[field.name] = read;
    }
  }
  for (const name of schema.required) {
    if (event[name] === undefined) return { problem: `${type}: "${name}" is missing` };
  }
  return schema === CUSTOM_TYPE ? { event, warning: warnOfNearMiss(type) } : { event };
}

function makeSchema(type: string): Schema {
  if (!isEventType(type)) return CUSTOM_TYPE;
  const fields = new Map([...CUSTOM_TYPE.fields, ...bySpelling(EVENT_FIELDS[type])]);
  const schema = { fields, required: REQUIRED_FIELDS[type] ?? [] };
  schemas.set(type, schema);
  return schema;
}

function bySpelling(kinds: Record<string, FieldKind>): Map<string, Field> {
  return new Map(
    Object.entries(kinds).flatMap(([name, kind]): [string, Field][] => [
      [name, { name, kind }],
      [snakeCase(name), { name, kind }],
    ]),
  );
}

/** Many writers spell "not set" as null, an empty cell, NaN or a count of -1. A tool can really return null, though. */
function isAbsent(value: unknown, { name, kind }: Field): boolean {
  if (value === null) return name !== "output";
  if (kind === "payload") return isOpaque(value);
  if (kind === "number" && typeof value === "number") {
    return Number.isNaN(value) || (value < 0 && name !== "exitCode" && name !== "score");
  }
  return value === "" && kind !== "text";
}

function readField(value: unknown, kind: FieldKind, limits: Limits): unknown {
  switch (kind) {
    case "payload":
      return toPayload(value, limits.maxDepth);
    case "text":
      return toText(value, limits.maxDepth);
    case "name":
    case "id": {
      const name = typeof value === "number" || typeof value === "bigint" ? String(value) : value;
      // Some providers pack a signature into a call id, so ids get more room than names.
      const maxLength = kind === "name" ? limits.maxNameLength : limits.maxPayloadChars;
      return typeof name === "string" && name.length <= maxLength ? name : undefined;
    }
    case "number":
      return readNumber(typeof value === "bigint" ? Number(value) : value);
    case "fraction": {
      const number = readNumber(value) ?? Number(readBoolean(value));
      return number >= 0 && number <= 1 ? number : undefined;
    }
    case "boolean":
      return readBoolean(value);
    case "time":
      return readTime(value);
    default: {
      const word = typeof value === "string" ? value.trim().toLowerCase() : "";
      return kind.find((choice) => choice === word || choice === SYNONYMS.get(word));
    }
  }
}

function readTime(value: unknown): number | undefined {
  try {
    const isPlain = (typeof value !== "object" && typeof value !== "bigint") || value instanceof Date;
    return parseTime(isPlain ? value : toPayload(value, 1));
  } catch {
    // A proxy, or an object that only inherits from `Date`, throws when it is read.
    return undefined;
  }
}

function expectation(kind: FieldKind, limits: Limits): string {
  if (typeof kind !== "string") return `one of ${kind.join(", ")}`;
  if (kind === "name") return `a name of at most ${limits.maxNameLength} characters (limits.maxNameLength)`;
  if (kind === "time") return "a time such as 2026-03-02T09:00:00Z, or Unix seconds or milliseconds";
  if (kind === "fraction") return "a number from 0 to 1, or true or false";
  if (kind === "boolean") return "true or false";
  return kind === "number" ? "a number" : "a short string";
}

function show(value: unknown): string {
  return excerpt(JSON.stringify(toPayload(value, 3)), 60);
}

function warnOfNearMiss(type: string): string | undefined {
  const meant = nearMiss(type, EVENT_TYPES);
  return meant && `unknown event type "${type}" reaches no built-in detector; did you mean "${meant}"?`;
}
