import { ENVELOPE_FIELDS, EVENT_FIELDS, isEventType } from "../../core/events/event-fields.js";
import type { Json } from "../../core/events/json.js";
import { bareName } from "../../core/events/spelling.js";
import { asId, asObject, asString, at } from "./fields.js";
import type { TraceFormat } from "./format.js";
import { describeOwnOutput } from "./input/own-outputs.js";
import { namesToolUse, reportUnread } from "./unread-tools.js";

/** Telltale's own events, which need no translation. */
export const telltale: TraceFormat = {
  id: "telltale",
  title: "Telltale events",
  recognises: isTelltaleEvent,
  isUnordered: true,
  start: () => ({
    open: (_file, sink) => ({
      read({ value, place }) {
        const type = asString(at(value, "type"))?.trim();
        // A user's own types are kept, but no rule sees a call that has one of them.
        if (type !== undefined && !isEventType(type) && namesToolUse(type)) reportUnread(sink, value, place);
        sink.event(value, place);
      },
      end: () => {},
    }),
  }),
};

/** Much JSON has a `type`, and other formats use some of our words for it, so the other keys must fit too. */
function isTelltaleEvent(value: Json): boolean {
  const event = asObject(value);
  const type = asString(event?.type)?.trim();
  if (event === undefined || type === undefined) return false;
  const owners = [event.agent, event.run].filter(asId).length;
  if (!isEventType(type)) return owners === 2 && describeOwnOutput(value) === undefined;
  if (owners > 0 || type === "run_start" || type === "run_end") return true;
  if (type === "tool_call" && asId(event.tool)) return true;
  const known = Object.keys({ ...ENVELOPE_FIELDS, ...EVENT_FIELDS[type] }).map(bareName);
  const keys = Object.keys(event).filter((key) => key !== "type");
  const foreign = keys.filter((key) => !known.includes(bareName(key))).length;
  return type !== "error" && (foreign === 0 || foreign < keys.length / 2);
}
