import type { Json } from "../../core/events/json.js";
import { parseTime } from "../../core/events/time.js";

/** A time that is optional in its format, so that an unreadable one must not cost the event. */
export function optionalTime(value: Json | undefined): Date | undefined {
  const time = parseTime(value);
  return time === undefined ? undefined : new Date(time);
}
