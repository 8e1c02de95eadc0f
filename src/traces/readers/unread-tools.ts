import { excerpt } from "../../core/events/excerpt.js";
import { isObject, type Json, type JsonObject } from "../../core/events/json.js";
import { asId, asObjects, unquoted } from "./fields.js";
import type { Place, TraceSink } from "./format.js";

// A call that a reader drops in silence makes a troubled run look healthy. So readers hand over whatever they did not
// understand, and anything in it that looks like a tool call or result becomes a problem.

/** A type, a role or a key that names calls or results, such as `tool_use`, `functionResponse` or `tool.call.start`. */
const TOOL_WORD =
  /^(?:[a-z]+[_.-]){0,2}(?:tool|function)[_.-]?(?:call|use|invocation|request|execution|result|response|output)s?(?:[_.-]?(?:start|begin|end|complete|output|result)(?:e?d)?)?$/i;
const KIND_KEY = /^(?:type|role|kind|event|event_?type)$/i;
const TOOL_NAME_KEY = /^(?:tool|function)(?:_?name)?$/i;
const PAYLOAD_KEY = /^(?:tool_?)?(?:args|arguments|input|params|parameters|result|output|response)$/i;
const CALL_ID_KEY = /^tool_?(?:call|use)_?id$/i;
/** These hold what a model was offered, or what somebody wrote, and not what was done. */
const NO_ACTIVITY_KEY = /^(?:tools|functions|tool_?choice|tool_?definitions|properties|\w*schema|usage|stats)$/i;
const TEXT_KEY = /^(?:content|text|prompt)$/;
/** Agents that write their calls as text give the model each result as a user's message that opens like this. */
const WRITTEN_RESULT = /^\s*(?:<(?:tool|function)_(?:response|result|output)s?[ >]|EXECUTION RESULT of \[)/;
const MAX_DEPTH = 8;
const MAX_KEYS_NAMED = 8;

export const UNASKED_RESULT = "the call that this result answers is missing, or in a form that is not known";

/** Reports the value as a problem if it holds a tool call or result, and returns whether it does. */
export function reportUnread(sink: TraceSink, value: Json | undefined, place: Place): boolean {
  const found = findToolUse(value);
  if (found) sink.problem(describeUnread(found), place);
  return found !== undefined;
}

export function describeUnread(found: JsonObject): string {
  const keys = excerpt(Object.keys(found).slice(0, MAX_KEYS_NAMED).join(", "), 120);
  return `this looks like a tool call or result, but its form is not known, so it was not read (keys: ${keys})`;
}

/** The first object in the value that looks like a tool call or result in any dialect, or holds a list of them. */
export function findToolUse(value: Json | undefined, depth = 0): JsonObject | undefined {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return undefined;
  if (isObject(value) && looksLikeToolUse(value)) return value;
  for (const [key, field] of Object.entries(value)) {
    if (NO_ACTIVITY_KEY.test(key)) continue;
    const found = findToolUse(TEXT_KEY.test(key) ? field : unquoted(field), depth + 1);
    if (found) return found;
  }
  return undefined;
}

/** Whether a user's text is a tool's result, in markup or as the JSON of a list of blocks. */
export function isWrittenResult(text: string): boolean {
  return WRITTEN_RESULT.test(text) || asObjects(unquoted(text)).some((block) => asId(block.tool_use_id));
}

export function namesToolUse(kind: Json | undefined): boolean {
  return typeof kind === "string" && kind.length < 60 && TOOL_WORD.test(kind);
}

function looksLikeToolUse(object: JsonObject): boolean {
  const fields = Object.entries(object).filter(([, field]) => field !== null && field !== "");
  const hasPayload = fields.some(([key]) => PAYLOAD_KEY.test(key));
  return fields.some(([key, field]) => {
    if (KIND_KEY.test(key))
      return namesToolUse(field) || (field === "tool" && (key === "role" || hasPayload || "callID" in object));
    if (TOOL_NAME_KEY.test(key)) return typeof field === "string" && hasPayload;
    return CALL_ID_KEY.test(key) ? typeof field === "string" : namesToolUse(key) && holdsObjects(unquoted(field));
  });
}

/** A count of calls, or a table of counts by tool, holds no call. Objects may be written as text, such as Python prints. */
function holdsObjects(value: Json | undefined): boolean {
  if (typeof value === "string") return /^[\s"[]{0,20}(?:\{\s*\\?["']|\w{1,80}\(\w)/.test(value);
  if (Array.isArray(value))
    return value.some((item) => isObject(item) || (typeof item === "string" && holdsObjects(item)));
  return isObject(value) && Object.values(value).some((field) => typeof field !== "number");
}
