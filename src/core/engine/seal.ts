import type { Settings } from "../config/settings.js";
import { type AnyEvent, isEvent } from "../events/event.js";
import { ENVELOPE_FIELDS, EVENT_FIELDS } from "../events/event-fields.js";
import { isObject, isOwnKey, type Json, type JsonObject, parseEmbeddedJson, setOwn } from "../events/json.js";
import { lazy } from "../events/lazy.js";
import { isSecretName } from "../events/secrets/secret-names.js";
import { MASK, maskJson, maskSecrets, needsMasking } from "../events/secrets/secrets.js";
import { formatTime } from "../events/time.js";
import { toJson } from "../events/to-json.js";
import { outputText } from "../facts/results/failure-structure.js";
import { resultHash } from "../facts/results/volatile.js";
import { FACTS_VERSION } from "../facts/stored-facts.js";
import { retrievalScore } from "../facts/text/text-facts.js";
import type { Outcome } from "./engine.js";
import { isPayloadField, standIn, textFactsOf } from "./withhold.js";

type Envelope = Pick<AnyEvent, "type" | "agent" | "run" | "time">;

type FieldRole = "plain" | "payload" | "secret";

/** By type and name, for the fields of the event format. */
const knownRoles = lazy(() => {
  const rolesOf = (type: string, fields: object): Map<string, FieldRole> =>
    new Map(Object.keys({ ...ENVELOPE_FIELDS, ...fields }).map((name) => [name, roleOf(type, name)]));
  return new Map(Object.entries(EVENT_FIELDS).map(([type, fields]) => [type, rolesOf(type, fields)]));
});

/** In JSON: a character as an escape, and a number or a pair of brackets or quotes with its comma. */
const MOST_CHARS = { character: 6, value: 26 };

/**
 * An event as it may be stored or sent: secrets masked, payloads cut, and the verdict that it got.
 * Where that loses anything, it carries the facts of the original, so that a replay gives the same findings.
 */
export function sealEvent(event: AnyEvent, outcome: Outcome, settings: Settings): JsonObject {
  const { type, agent, time } = event;
  return withEnvelope({ type, agent, run: outcome.runId ?? event.run, time }, sealContent(event, outcome, settings));
}

export function withEnvelope({ type, agent, run, time }: Envelope, content: JsonObject): JsonObject {
  const envelope: JsonObject = { type };
  if (agent !== undefined) envelope.agent = agent;
  if (run !== undefined) envelope.run = run;
  if (time !== undefined) envelope.time = formatTime(time);
  return { ...envelope, ...content };
}

/** Whether `sealContent` takes the field from the event. It leaves out the envelope, and works out the rest anew. */
export function isContent(name: string): boolean {
  return (
    name !== "type" && name !== "agent" && name !== "run" && name !== "time" && name !== "facts" && name !== "verdict"
  );
}

/** A sealed event without its envelope, which a store keeps once for many. */
export function sealContent(event: AnyEvent, outcome: Outcome, settings: Settings): JsonObject {
  const sealed: JsonObject = {};
  const roles = knownRoles().get(event.type);
  let isAltered = false;
  for (const name in event) {
    const value = event[name] as Json | undefined;
    if (value === undefined || !isContent(name) || !isOwnKey(event, name)) continue;
    const kept = sealField(name, value, roles?.get(name) ?? roleOf(event.type, name), settings);
    isAltered ||= kept !== value;
    setOwn(sealed, name, kept);
  }
  if (outcome.verdict.action !== "allow") sealed.verdict = outcome.verdict.action;
  if (isEvent(event, "retrieval") && isAltered) sealed.score = retrievalScore(event) ?? null;
  const facts = isAltered || event.facts !== undefined ? factsOf(event, outcome, settings) : undefined;
  if (facts) sealed.facts = toJson({ version: FACTS_VERSION, ...facts });
  return sealed;
}

/** A payload that is safe to show or keep. It is the very same value if nothing had to change. */
export function sealPayload(value: Json, maxChars: number): Json {
  if (typeof value !== "string" && mostCharsOf(value) <= maxChars && !needsMasking(value)) return value;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const fields = typeof value === "string" ? parseEmbeddedJson(value) : value;
  const masked = fields === undefined ? maskSecrets(text) : maskJson(fields);
  if (masked === (fields ?? text) && text.length <= maxChars) return value;
  const maskedText = typeof masked === "string" ? masked : JSON.stringify(masked);
  const isUnchanged = maskedText === (fields === undefined || fields === value ? text : JSON.stringify(fields));
  if (isUnchanged && text.length <= maxChars) return value;
  if (maskedText.length <= maxChars) return typeof value === "string" ? maskedText : masked;
  // Both ends, since summaries and errors stand last.
  const half = Math.floor(maxChars / 2);
  return `${maskedText.slice(0, half)}\n[${maskedText.length - 2 * half} characters cut]\n${maskedText.slice(-half)}`;
}

/** No JSON of the value is longer. Writing it to find out would take longer than all the rest. */
function mostCharsOf(value: Json): number {
  if (typeof value === "string") return value.length * MOST_CHARS.character + MOST_CHARS.value;
  let chars = MOST_CHARS.value;
  if (Array.isArray(value)) for (const item of value) chars += mostCharsOf(item);
  else if (isObject(value)) for (const key in value) chars += mostCharsOf(key) + mostCharsOf(value[key] ?? null);
  return chars;
}

function roleOf(type: string, name: string): FieldRole {
  if (!isPayloadField(type, name)) return "plain";
  // A field of the sender's own may be a secret by its name.
  return isSecretName(name) ? "secret" : "payload";
}

function sealField(name: string, value: Json, role: FieldRole, { capture, limits }: Settings): Json {
  if (role === "plain") return value;
  if (capture === "none") return standIn(name, value);
  const isSecret = role === "secret" && value !== null && typeof value !== "boolean";
  return isSecret ? MASK : sealPayload(value, limits.maxPayloadChars);
}

function factsOf(event: AnyEvent, { call, finished }: Outcome, settings: Settings): object | undefined {
  const keepsText = settings.capture !== "none";
  if (call) return call.facts;
  if (finished && isEvent(event, "tool_result")) {
    const text = outputText(event.output);
    const { error, hash = text === undefined ? undefined : resultHash(text, settings.facts.ignoreResultFields) } =
      finished.result;
    return { ...finished.result, hash, error: keepsText ? error : error && MASK };
  }
  return textFactsOf(event, settings);
}
