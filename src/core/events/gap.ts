import type { AnyEvent } from "./event.js";
import type { Limits } from "./limits.js";
import { parseEvent } from "./parse-event.js";
import { readableFields } from "./to-json.js";

const ID_SUFFIX = ":gap";
/**
 * The events whose absence can make a rule wrong. A gap resets the guard, so a sender that gets some other event wrong
 * at every step must not cause one.
 */
const TELLING_TYPES = new Set([
  ...["run_start", "run_end", "tool_call", "tool_result", "check", "job_end"],
  ...["user_message", "compaction", "guardrail", "approval_request", "gap"],
]);

/** A gap is named after the event that it replaces, so that one which is sent twice counts once. */
export function gapId(lostId: string): string {
  return lostIdOf(lostId) + ID_SUFFIX;
}

/** The id of the event that a gap replaces. Any other id is given back. */
export function lostIdOf(id: string): string {
  return id.endsWith(ID_SUFFIX) ? id.slice(0, -ID_SUFFIX.length) : id;
}

/** The gap that takes the place of an invalid event, if a rule could miss it and its agent and its run can be read. */
export function gapInPlaceOf(invalid: unknown, limits: Limits): AnyEvent | undefined {
  const fields = readableFields(invalid);
  if (fields === undefined || (typeof fields.type === "string" && !TELLING_TYPES.has(fields.type))) return undefined;
  const { agent, run, time, id } = fields;
  const gap = { type: "gap", agent, run };
  const placed = { ...gap, time, id: typeof id === "string" ? gapId(id) : undefined };
  return parseEvent(placed, limits).event ?? parseEvent(gap, limits).event;
}
