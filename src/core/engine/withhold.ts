import type { Settings } from "../config/settings.js";
import { type AnyEvent, isEvent } from "../events/event.js";
import { ENVELOPE_FIELDS, EVENT_FIELDS, type FieldKind, isEventType } from "../events/event-fields.js";
import { type Json, setOwn } from "../events/json.js";
import { MASK } from "../events/secrets/secrets.js";
import { jobEndFacts } from "../facts/checks/jobs.js";
import { hashJson } from "../facts/hash.js";
import { FACTS_VERSION } from "../facts/stored-facts.js";
import { promptFacts, replyFacts, responseFacts, retrievalScore, startFacts } from "../facts/text/text-facts.js";

/** Rules tell these apart without reading them, so a hash stands in. */
const COMPARED_FIELDS = ["command", "key", "source"];
const STAND_IN = /^\[masked(?: \w{14})?\]$/;

/** Whether a field holds what an agent or a person said or saw, and not a name, an id or a count. */
export function isPayloadField(type: string, name: string): boolean {
  if (name === "type" || name === "annotations" || Object.hasOwn(ENVELOPE_FIELDS, name)) return false;
  const kinds: Record<string, FieldKind> = isEventType(type) ? EVENT_FIELDS[type] : {};
  return !Object.hasOwn(kinds, name) || kinds[name] === "text" || kinds[name] === "payload";
}

export function standIn(name: string, value: Json): Json {
  if (typeof value === "string" && (value.trim() === "" || STAND_IN.test(value))) return value.trim();
  return COMPARED_FIELDS.includes(name) ? `[masked ${hashJson(value)}]` : MASK;
}

/** The facts of an event that is no call and no result. */
export function textFactsOf(event: AnyEvent, { capture, health }: Settings): object | undefined {
  if (isEvent(event, "model_response")) {
    const facts = responseFacts(event);
    return capture === "none" ? { ...facts, passage: facts.passage && MASK } : facts;
  }
  if (isEvent(event, "run_end")) return replyFacts(event, health);
  if (isEvent(event, "run_start")) return startFacts(event).isNotification ? startFacts(event) : undefined;
  if (isEvent(event, "job_end")) return jobEndFacts(event);
  return isEvent(event, "prompt") ? promptFacts(event) : undefined;
}

/** The event as detectors see it under `capture: none`. What they never see, no finding or snapshot can hold. */
export function withoutPayloads(event: AnyEvent, settings: Settings): AnyEvent {
  const bare: AnyEvent = { type: event.type };
  for (const [name, value] of Object.entries(event)) {
    if (value !== undefined)
      setOwn(bare, name, isPayloadField(event.type, name) ? standIn(name, value as Json) : value);
  }
  if (isEvent(event, "retrieval")) bare.score = retrievalScore(event);
  const facts = textFactsOf(event, settings);
  bare.facts = facts && { version: FACTS_VERSION, ...facts };
  return bare;
}
