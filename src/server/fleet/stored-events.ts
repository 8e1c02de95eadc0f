import type { Arrival, Outcome } from "../../core/engine/arrival.js";
import { withEnvelope } from "../../core/engine/seal.js";
import { type TimelineEntry, timelineEntry } from "../../core/engine/timeline.js";
import type { AnyEvent } from "../../core/events/event.js";
import { statedVerdict } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import type { Entry } from "../store/records.js";

/** For the engine. A stored event was validated when it came. */
export function eventOf({ data, type, agent, run, time }: Entry): AnyEvent {
  return { ...data, type, agent, run, time };
}

/** How to play a stored event again. It states the verdict that it got, so no other can be given now. */
export function arrivalOf({ judged, receivedAt }: Entry): Arrival {
  return judged?.past ? { isPast: true, runOnly: judged.past === "run" } : { now: receivedAt, canGive: "allow" };
}

/** For people: an event as it was sent, but masked, or a command's details. */
export function shownEntry(entry: Entry): JsonObject {
  const { facts, timeIsStamped, copiedToAncestors, ...content } = entry.data;
  return entry.kind === "event" ? withEnvelope(entry, content) : content;
}

export function judgementOf(outcome: Outcome, { isPast, runOnly }: Arrival): Entry["judged"] {
  const { step, verdict, late, callKey, result } = timelineEntry(outcome.event, outcome);
  const past = isPast ? (runOnly ? "run" : "agent") : undefined;
  return {
    step,
    verdict: verdict.action === "allow" ? undefined : verdict,
    late: late || undefined,
    callKey,
    result,
    past,
  };
}

export function wholeJudgement({ judged, data }: Entry): Omit<TimelineEntry, "event"> {
  return { step: 0, verdict: { action: "allow" }, given: statedVerdict(data) ?? "allow", late: false, ...judged };
}
