import type { Rules } from "../../../../core/engine/rules.js";
import { sealContent } from "../../../../core/engine/seal.js";
import type { AnyEvent } from "../../../../core/events/event.js";
import type { Json, JsonObject } from "../../../../core/events/json.js";
import { safeHash } from "../../../../core/events/secrets/fingerprints.js";
import { fingerprintsOf } from "../../../../core/facts/values.js";
import type { SpanEvent } from "../trace-state.js";

// Under `capture: none`, a held span has a placeholder for each of its texts. The fold passes it along as it would the
// text, and equal texts have equal placeholders. Only then is it known which event the text belongs to, so a
// placeholder holds the sealed form of every event that it may end up in.

/** By the event's type. */
type SealedForms = Record<string, JsonObject>;

/** The trace's id keeps a text that an agent has read from passing for a placeholder. */
function openingOf(traceId: string): string {
  return `[withheld from ${traceId}]`;
}

/** Makes the placeholders of one trace. */
export class Withholder {
  constructor(
    private readonly traceId: string,
    readonly rules: Rules,
  ) {}

  /** A value that is absent or blank holds no text, and the fold must see that it is so. */
  placeholder<Value extends Json | undefined>(value: Value, forms: () => SealedForms): Value | string {
    if (value === undefined || value === null || (typeof value === "string" && value.trim() === "")) return value;
    return openingOf(this.traceId) + JSON.stringify([safeHash(value), forms()]);
  }

  /** The event as `capture: none` stores it. `facts` replace those that the event alone would give. */
  seal(event: AnyEvent, facts?: object): SealedForms {
    const { settings, tracesValues } = this.rules;
    const values = tracesValues ? fingerprintsOf(event).sort() : undefined;
    const sealed = sealContent({ event, given: "allow", values }, { ...settings, capture: "none" });
    return { [event.type]: facts ? { ...sealed, facts: { ...facts, values } as JsonObject } : sealed };
  }
}

/** The event with each placeholder replaced by its sealed form, and with the facts of the texts. */
export function resolvePlaceholders(event: SpanEvent, traceId: string): SpanEvent {
  const opening = openingOf(traceId);
  let resolved = event;
  for (const [name, value] of Object.entries(event)) {
    if (typeof value !== "string" || !value.startsWith(opening)) continue;
    const [, forms]: [string, SealedForms] = JSON.parse(value.slice(opening.length));
    const sealed = forms[event.type] ?? {};
    const facts = { ...(sealed.facts as object), ...(resolved.facts as object) };
    resolved = { ...resolved, [name]: sealed[name], facts };
  }
  return resolved;
}
