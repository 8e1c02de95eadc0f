import { excerpt } from "../core/events/excerpt.js";
import { isObject } from "../core/events/json.js";
import { toJson } from "../core/events/to-json.js";
import { ProcessError } from "./process-error.js";
import type { QueuedTrigger } from "./queued-trigger.js";

const KEYS = ["trigger_id", "trigger_type", "payload"];
const MAX_NAME_CHARS = 200;
const MAX_DEPTH = 1000;

/** Checks a trigger and fills in defaults. The payload is copied as JSON, to be the same with and without a store. */
export function readTrigger(input: unknown, defaultType: string): QueuedTrigger["trigger"] {
  if (!isObject(input)) refuse('A trigger must be an object, such as {"payload": "Check the feeds"}.');
  const unknown = Object.keys(input).find((key) => !KEYS.includes(key));
  if (unknown !== undefined) {
    refuse(`A trigger has only ${KEYS.join(", ")}; put "${excerpt(unknown, 60)}" inside its payload.`);
  }
  return {
    trigger_id: nameOf("trigger_id", input.trigger_id ?? crypto.randomUUID()),
    trigger_type: nameOf("trigger_type", input.trigger_type ?? defaultType),
    payload: toJson(input.payload ?? null, MAX_DEPTH),
  };
}

function nameOf(key: string, value: unknown): string {
  const name = typeof value === "number" ? String(value) : value;
  if (typeof name === "string" && name !== "" && name.length <= MAX_NAME_CHARS) return name;
  return refuse(`"${key}" must be text of 1 to ${MAX_NAME_CHARS} characters.`);
}

function refuse(message: string): never {
  throw new ProcessError("bad_trigger", message);
}
