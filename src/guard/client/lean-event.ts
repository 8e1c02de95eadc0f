import type { Settings } from "../../core/config/settings.js";
import type { Outcome } from "../../core/engine/arrival.js";
import { maskEvent, sealEvent } from "../../core/engine/seal.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { JsonObject } from "../../core/events/json.js";
import { isBoundary, type WaitingEvent } from "./overflow.js";
import { statedMode } from "./stated-mode.js";

/** The built-in detectors read only the facts of these events, so their payloads can go without changing a finding. */
const JUDGED_BY_FACTS = ["tool_call", "tool_result", "job_end", "model_response", "retrieval", "handoff"];
const KEPT_CHARS = 200;
/** A shorter event would gain little, because its facts take the place of its payloads. */
const MIN_CHARS = 1000;

/**
 * The sealed event as it waits for a server. A long one also gets its lean form now, because its facts can only be
 * worked out from `outcome`, which is too large to keep.
 */
export function waitingEvent(sealed: JsonObject & { id: string }, outcome: Outcome, settings: Settings): WaitingEvent {
  const { id } = sealed;
  const { type } = outcome.event;
  const json = JSON.stringify(sealed);
  if (json.length < MIN_CHARS || !(isBoundary(type) || JUDGED_BY_FACTS.includes(type))) return { id, json };
  // A reply that is cut may lose its hedge and so read as a false claim. It is withheld whole instead.
  const tight: Settings = isBoundary(type)
    ? { ...settings, capture: "none" }
    : { ...settings, limits: { ...settings.limits, maxPayloadChars: KEPT_CHARS } };
  // An event that has its facts may come from a huge original, which is not masked a second time.
  const masked = sealed.facts ? maskEvent(sealed as AnyEvent, tight) : undefined;
  const shed = masked
    ? {
        ...masked,
        facts: { ...(isBoundary(type) && (masked.facts as object)), ...(sealed.facts as object) },
        ...statedMode(settings),
      }
    : { ...sealed, ...sealEvent(outcome, tight), id };
  const lean = JSON.stringify(shed);
  return lean.length < json.length ? { id, json, lean } : { id, json };
}
