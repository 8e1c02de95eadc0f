import type { JsonObject } from "../../core/events/json.js";
import { asString } from "../../traces/readers/fields.js";
import { newRecords } from "./clients/transcript.js";
import type { Dialect, HookEvent } from "./dialect.js";

/**
 * Whether a session was under way before the first hook that has a record of it: it was resumed, the hooks were
 * installed in its midst, or its state was removed.
 */
export function beganUnseen(first: HookEvent, payload: JsonObject, dialect: Dialect): boolean {
  if (first.kind === "sessionEnd") return false;
  if (first.kind !== "prompt") return true;
  const path = asString(payload.transcript_path);
  return path !== undefined && newRecords(path, { offset: 0 }).some(([record]) => dialect.showsResponse(record));
}
