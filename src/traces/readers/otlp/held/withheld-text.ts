import type { Settings } from "../../../../core/config/settings.js";
import type { Rules } from "../../../../core/engine/rules.js";
import { sealContent, sealPayload } from "../../../../core/engine/seal.js";
import type { AnyEvent } from "../../../../core/events/event.js";
import type { Json, JsonObject } from "../../../../core/events/json.js";
import { safeHash } from "../../../../core/events/secrets/fingerprints.js";
import { fingerprintsOf } from "../../../../core/facts/values/find-values.js";
import type { Meaning } from "../activity.js";
import { defined } from "../defined.js";
import type { SpanEvent } from "../trace-state.js";

// A held span has a placeholder for each text that masking would change, and under `capture: none` for every text. The
// fold passes it along as it would the text, and equal texts have equal placeholders. Only then is it known which event
// the text belongs to, so a placeholder holds the sealed form, with its facts, of every event that it may end up in.

type Words = Partial<Record<"system" | "input" | "text" | "reasoning" | "reply", string>>;

/** By the event's type. */
type SealedForms = Record<string, JsonObject>;

/** The trace's id keeps a text that an agent has read from passing for a placeholder. */
function openingOf(traceId: string): string {
  return `[withheld from ${traceId}]`;
}

export function isPlaceholder(text: string, traceId: string): boolean {
  return text.startsWith(openingOf(traceId));
}

/** Makes the placeholders of one trace. */
export class Withholder {
  constructor(
    private readonly traceId: string,
    readonly rules: Rules,
    private readonly capture: Settings["capture"],
  ) {}

  /** A value that is absent or blank holds no text, and the fold must see that it is so. */
  placeholder<Value extends Json | undefined>(value: Value, forms: () => SealedForms): Value | string {
    if (value === undefined || value === null || (typeof value === "string" && value.trim() === "")) return value;
    if (this.capture !== "none" && sealPayload(value, Number.POSITIVE_INFINITY) === value) return value;
    return openingOf(this.traceId) + JSON.stringify([safeHash(value), forms()]);
  }

  /** A placeholder for a value that may end up in any of these events. */
  within<Value extends Json | undefined>(value: Value, ...events: AnyEvent[]): Value | string {
    return this.placeholder(value, () => Object.assign({}, ...events.map((event) => this.seal(event))));
  }

  /** The words of a person or a model in a span, each as its placeholder. */
  wordsOf(meaning: Meaning): Words {
    const { system, input, text, reasoning, reply } = meaning as Words;
    const response = { type: "model_response", text, reasoning };
    return defined({
      system: this.within(system, { type: "prompt", text: system }),
      input: this.within(input, { type: "run_start", input }),
      text: this.within(text, response, { type: "run_end", reply: text }),
      reasoning: this.within(reasoning, response),
      reply: this.within(reply, { type: "run_end", reply }),
    });
  }

  /** The event as it is stored. `facts` replace those that the event alone would give. */
  seal(event: AnyEvent, facts?: object): SealedForms {
    const { settings, tracesValues } = this.rules;
    const values = tracesValues ? fingerprintsOf(event).sort() : undefined;
    const sealed = sealContent(
      { event, given: "allow", values: values && (() => values) },
      { ...settings, capture: this.capture },
    );
    return {
      [event.type]: facts ? { ...sealed, facts: { ...facts, values } as JsonObject } : sealed,
    };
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
