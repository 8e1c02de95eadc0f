import type { Json } from "../../core/events/json.js";
import { parseTime } from "../../core/events/time.js";

/** Reads a time that the format makes optional. An unreadable time is dropped, so that the event is still kept. */
export function optionalTime(value: Json | undefined): Date | undefined {
  const time = parseTime(value);
  return time === undefined ? undefined : new Date(time);
}
