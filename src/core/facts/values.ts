import { type AnyEvent, isEvent } from "../events/event.js";
import { hashJson } from "../events/hash.js";
import { isObject } from "../events/json.js";
import { rememberNew } from "./bounded.js";

/** Where a value was first supplied. It is `unknown` if the record is too incomplete to say that it came from nowhere. */
export type Origin =
  { source: "person" | "prompt" | "tool"; run: string; step: number } | { source: "nowhere" | "unknown" };

/** An id, an address or a link in an event. */
export interface TracedValue {
  /** Equal for equal values, also where they are masked. */
  fingerprint: string;
  /** Absent if it was masked or cut. */
  text?: string;
  origin: Origin;
}

/** What a conversation has been supplied with, by fingerprint. */
export interface SuppliedValues {
  origins: Map<string, Origin>;
  isIncomplete: boolean;
}

const MAX_VALUES_PER_EVENT = 500;
const MAX_SUPPLIED = 5000;
/** Ends a list of fingerprints that lacks some. */
const MORE = "…";
/** Short, so that a stored fingerprint of a secret matches countless other texts too. */
const FINGERPRINT_CHARS = 6;

const LINK = /\bhttps?:\/\/[^\s"'<>`\\]{0,2000}[\w/]/g;
const ADDRESS = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}/g;
/** A word of five characters or more that has a digit. */
const ID = /(?<![\w-])(?=[\w-]{0,199}\d)\w[\w-]{3,198}\w(?![\w-])/g;

const VALUE_FIELDS = ["input", "text", "args", "output", "content", "context", "reply"];

/** The values of an event's payload, by fingerprint. It stops once there are more than an event may have. */
export function valuesIn(event: AnyEvent): Map<string, string> {
  const values = new Map<string, string>();
  for (const text of VALUE_FIELDS.flatMap((field) => textsIn(event[field]))) {
    for (const pattern of [LINK, ADDRESS, ID]) {
      for (const [value] of text.matchAll(pattern)) {
        if (values.size > MAX_VALUES_PER_EVENT) return values;
        values.set(hashJson(value.toLowerCase()).slice(-FINGERPRINT_CHARS), value);
      }
    }
  }
  return values;
}

function textsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsIn);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

/** The fingerprints of the original's values. An event that was sealed without them gives those that it still shows. */
export function fingerprintsOf(event: AnyEvent): string[] {
  const stored = isObject(event.facts) ? event.facts.values : undefined;
  if (Array.isArray(stored)) return stored.slice(0, MAX_VALUES_PER_EVENT + 2).map(String);
  const fingerprints = [...valuesIn(event).keys()];
  return event.facts !== undefined || fingerprints.length > MAX_VALUES_PER_EVENT
    ? [...fingerprints, MORE]
    : fingerprints;
}

/** Who supplies an event's values. The model's own words supply none, and a subagent's task is a model's words. */
export function sourceOf(event: AnyEvent, isSubagent: boolean): "person" | "prompt" | "tool" | undefined {
  if (event.type === "user_message" || event.type === "run_start") return isSubagent ? undefined : "person";
  if (isEvent(event, "prompt")) return "prompt";
  return event.type === "tool_result" || event.type === "job_end" || event.type === "retrieval" ? "tool" : undefined;
}

export function noteSupplied(supplied: SuppliedValues, fingerprints: readonly string[], origin: Origin): void {
  for (const fingerprint of fingerprints) {
    supplied.isIncomplete ||= fingerprint === MORE || supplied.origins.size >= MAX_SUPPLIED;
    if (!supplied.origins.has(fingerprint)) rememberNew(supplied.origins, fingerprint, origin, MAX_SUPPLIED);
  }
}

/** `masked` is the event as detectors see it. */
export function traceValues(
  fingerprints: readonly string[],
  masked: AnyEvent,
  { origins, isIncomplete }: SuppliedValues,
): TracedValue[] {
  const shown = valuesIn(masked);
  return fingerprints
    .filter((fingerprint) => fingerprint !== MORE)
    .map((fingerprint) => ({
      fingerprint,
      text: shown.get(fingerprint),
      origin: origins.get(fingerprint) ?? { source: isIncomplete ? "unknown" : "nowhere" },
    }));
}
