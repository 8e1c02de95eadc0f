import type { Settings } from "../config/settings.js";
import { storedSubstituteFacts, substituteFacts } from "../detectors/wording/substitutes.js";
import { cutMiddle } from "../events/cut-middle.js";
import { type AnyEvent, isEvent, LONE_REPLY, SUBAGENT_COPY } from "../events/event.js";
import { ENVELOPE_FIELDS, EVENT_FIELDS, type FieldKind, isEventType } from "../events/event-fields.js";
import { isObject, type Json, type JsonObject, parseEmbeddedJson, setOwn } from "../events/json.js";
import { safeHash } from "../events/secrets/fingerprints.js";
import { isSecretField } from "../events/secrets/secret-names.js";
import { MASK, maskJson, maskSecrets } from "../events/secrets/secrets.js";
import { SLICE_FIELDS, sealSliceField } from "../events/slice.js";
import { formatTime, parseTime } from "../events/time.js";
import { toJson } from "../events/to-json.js";
import { safePreview } from "../facts/call.js";
import { createHistory, startCall } from "../facts/call-history.js";
import { jobEndFacts } from "../facts/checks/jobs.js";
import { outputText } from "../facts/results/failure-structure.js";
import { hideError, pairingOf, resultFacts, UNKNOWN_CALL, withheldPattern } from "../facts/results/result-facts.js";
import { resultHash } from "../facts/results/volatile.js";
import { FACTS_VERSION } from "../facts/stored-facts.js";
import {
  messageFacts,
  printedCallIn,
  promptFacts,
  replyFacts,
  replyKey,
  responseFacts,
  retrievalScore,
  startFacts,
} from "../facts/text/text-facts.js";
import type { Outcome } from "./arrival.js";
import { wordingFacts } from "./withheld-words.js";

// To seal an event is to work out its facts from the original, and then to mask and cut its payloads. Detectors see
// only the sealed event and its facts, and only that is sent or stored, so a replay finds what the first fold found.

type Envelope = Pick<AnyEvent, "type" | "agent" | "run" | "time">;
type Judged = Pick<Outcome, "event" | "given" | "runId" | "call" | "finished" | "values">;

const PLAIN_FIELDS = new Set([
  ...Object.keys(ENVELOPE_FIELDS),
  "type",
  "verdict",
  "timeIsStamped",
  "copiedToAncestors",
]);
const KNOWN_FIELDS = new Set(Object.values(EVENT_FIELDS).flatMap((fields) => Object.keys(fields)));
/** Rules tell these apart without reading them, so under `capture: none` a hash stands in. */
const COMPARED_FIELDS = ["command", "key", "source"];
const STAND_IN = /^\[masked(?: \w{14})?\]$/;

/** The event with its payloads masked and cut. If that loses anything, it carries the facts of its text. */
export function maskEvent(event: AnyEvent, settings: Settings): AnyEvent {
  let masked: AnyEvent | undefined;
  for (const [name, value] of Object.entries(event)) {
    if (value === undefined || !isPayloadField(event.type, name)) continue;
    // The server keeps a corrected time here, which must still order the event. A sender's own text is no such time.
    if (name === "senderTime" && parseTime(value) !== undefined) continue;
    const isInner = event.type === SUBAGENT_COPY && name === "event" && isObject(value);
    const kept = isInner
      ? maskEvent(value as AnyEvent, { ...settings, capture: "none" })
      : sealField(event.type, name, value as Json, settings);
    if (kept === value) continue;
    masked ??= { ...event };
    setOwn<unknown>(masked, name, kept);
  }
  if (masked === undefined) return event;
  if (isEvent(event, "retrieval")) masked.score = retrievalScore(event);
  masked.facts = { version: FACTS_VERSION, ...textFacts(event, settings) };
  return masked;
}

/** The event as it is sent or stored, with the verdict that it really got. */
export function sealEvent(outcome: Judged, settings: Settings): JsonObject {
  const { type, agent, run, time } = outcome.event;
  return withEnvelope({ type, agent, run: outcome.runId ?? run, time }, sealContent(outcome, settings));
}

export function withEnvelope({ type, agent, run, time }: Envelope, content: JsonObject): JsonObject {
  const envelope: JsonObject = { type };
  if (agent !== undefined) envelope.agent = agent;
  if (run !== undefined) envelope.run = run;
  if (time !== undefined) envelope.time = formatTime(time);
  return { ...envelope, ...content };
}

/** A sealed event without its envelope, which a store keeps once for many. */
export function sealContent(outcome: Judged, settings: Settings): JsonObject {
  const { event, given, values } = outcome;
  const { type, agent, run, time, verdict, facts, ...content } = maskEvent(event, settings);
  const sealed: JsonObject = {};
  for (const [name, value] of Object.entries(content)) if (value !== undefined) setOwn(sealed, name, value as Json);
  if (given !== "allow") sealed.verdict = given;
  if (facts === undefined) return sealed;
  const own = toolFacts(outcome, settings) ?? textFacts(event, settings);
  sealed.facts = toJson({ version: FACTS_VERSION, ...own, values: values?.() });
  return sealed;
}

/** A payload that is safe to show or keep. It is the very same value if nothing had to change. */
export function sealPayload(value: Json, maxChars: number): Json {
  const fields = typeof value === "string" ? parseEmbeddedJson(value) : value;
  const text = asText(value);
  const masked = fields === undefined ? maskSecrets(text) : maskJson(fields);
  if (masked === (fields ?? text) && text.length <= maxChars) return value;
  const maskedText = asText(masked);
  if (maskedText.length <= maxChars) return typeof value === "string" ? maskedText : masked;
  return cutMiddle(maskedText, maxChars);
}

function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Whether a field holds what an agent or a person said or saw, and not a name, an id or a count. */
function isPayloadField(type: string, name: string): boolean {
  if (PLAIN_FIELDS.has(name) || (type === SUBAGENT_COPY && name === "from")) return false;
  const kinds: Record<string, FieldKind> = isEventType(type) ? EVENT_FIELDS[type] : {};
  return !Object.hasOwn(kinds, name) || kinds[name] === "text" || kinds[name] === "payload";
}

function sealField(type: string, name: string, value: Json, { capture, limits }: Settings): Json {
  const isSlice = type === "run_start" && SLICE_FIELDS.some((field) => field === name);
  if (isSlice) return sealSliceField(name, value, capture !== "none");
  if (capture === "none") return name === "annotations" ? onlyFlags(value) : standIn(name, value);
  // A field of the sender's own may be a secret by its name.
  const isSecret = !KNOWN_FIELDS.has(name) && isSecretField(name, value);
  return isSecret ? MASK : sealPayload(value, limits.maxPayloadChars);
}

/** A tool's annotations hold hints that the rules read, and may hold a title or any other text. */
function onlyFlags(annotations: Json): Json {
  const entries = isObject(annotations) ? Object.entries(annotations) : [];
  const flags = entries.filter(([name, value]) => typeof value === "boolean" && /^\w{1,20}Hint$/.test(name));
  return isObject(annotations) && flags.length === entries.length ? annotations : Object.fromEntries(flags);
}

function standIn(name: string, value: Json): Json {
  if (typeof value === "string" && (value.trim() === "" || STAND_IN.test(value))) return value.trim();
  return COMPARED_FIELDS.includes(name) ? `[masked ${safeHash(value)}]` : MASK;
}

function textFacts(event: AnyEvent, settings: Settings): object {
  const withheld = settings.capture === "none" ? substituteFacts(event) : storedSubstituteFacts(event);
  return { ...factsOfType(event, settings), ...withheld };
}

function factsOfType(event: AnyEvent, settings: Settings): object {
  const { capture, health } = settings;
  if (isEvent(event, "model_response")) {
    const facts = responseFacts(event);
    return capture === "none" ? { ...facts, passage: facts.passage && MASK } : facts;
  }
  if (isEvent(event, "run_end")) {
    const pattern = withheldPattern(event, capture === "none");
    return {
      ...replyFacts(event, health),
      key: replyKey(event),
      ...printedCallIn(event),
      ...wordingFacts(event, settings),
      pattern,
    };
  }
  if (event.type === LONE_REPLY) return replyFacts({ reply: String(event.reply ?? ""), facts: event.facts }, health);
  if (isEvent(event, "run_start"))
    return { ...startFacts(event), ...messageFacts(event.input, event.facts), ...wordingFacts(event, settings) };
  if (isEvent(event, "user_message"))
    return { ...messageFacts(event.text, event.facts), ...wordingFacts(event, settings) };
  if (isEvent(event, "error"))
    return { pattern: withheldPattern({ error: event.message, facts: event.facts }, capture === "none") };
  if (isEvent(event, "job_end")) return jobEndFacts(event);
  return isEvent(event, "prompt")
    ? { ...promptFacts(event), ...wordingFacts(event, settings) }
    : wordingFacts(event, settings);
}

function toolFacts({ event, call, finished }: Judged, settings: Settings): object | undefined {
  const keepsText = settings.capture !== "none";
  // A call that came after its run's end has no facts yet, and may still be judged if the run's events are reordered.
  if (isEvent(event, "tool_call")) call ??= startCall(createHistory(), event, 0, false, settings);
  if (call) return { ...call.facts, preview: keepsText ? safePreview(call.argsPreview) : "" };
  if (!isEvent(event, "tool_result")) return undefined;
  const text = outputText(event.output);
  const made = finished?.call ?? UNKNOWN_CALL;
  const result = finished?.result ?? resultFacts(event, text, made, settings.facts);
  if (!keepsText) hideError(result);
  const { hash = text === undefined ? undefined : resultHash(text, settings.facts.ignoreResultFields) } = result;
  return { ...result, hash, pairing: pairingOf(made) };
}
