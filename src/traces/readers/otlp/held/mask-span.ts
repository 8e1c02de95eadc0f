import type { Settings } from "../../../../core/config/settings.js";
import type { AnyEvent } from "../../../../core/events/event.js";
import type { Json, JsonObject } from "../../../../core/events/json.js";
import { maskWithFingerprints } from "../../../../core/events/secrets/fingerprints.js";
import { sealSlice } from "../../../../core/events/slice.js";
import type { Call } from "../../../../core/facts/call.js";
import { createHistory, startCall } from "../../../../core/facts/call-history.js";
import { outputText } from "../../../../core/facts/results/failure-structure.js";
import { type ResultFacts, resultFacts } from "../../../../core/facts/results/result-facts.js";
import { resultHash } from "../../../../core/facts/results/volatile.js";
import { FACTS_VERSION } from "../../../../core/facts/stored-facts.js";
import { at } from "../../fields.js";
import {
  type Activity,
  hasKind,
  type RequestedCall,
  type ReturnedResult,
  resultFields,
  resultOf,
} from "../activity.js";
import type { Withholder } from "./withheld-text.js";

/** These facts are hashes and excerpts, which differ whenever a payload does. The others say how it reads. */
const IDENTITY_FACTS = new Set([
  "key",
  "editSum",
  "log",
  "hash",
  "cause",
  "error",
  "length",
  "argsLength",
  "references",
]);

/**
 * A span as it may be stored: it holds no secret, and its events are judged as those of the original are.
 *
 * Fingerprints in the masks keep payloads equal or different, and leave the engine to read them with the run's history
 * and the agent's settings, which are not known yet. Where a mask hides words that matter, as in `credentials: denied`,
 * the call or result carries the facts of the original instead. Prompts and replies that masking changes always do.
 */
export function maskSpan(span: Activity, withholder: Withholder): Activity {
  const { settings } = withholder.rules;
  const { meaning, slice, ...envelope } = span;
  const words = withholder.wordsOf(meaning);
  const masked: Activity = { ...maskFields(envelope, settings), slice: slice && sealSlice(slice, true), meaning };
  if (hasKind(span, "model")) {
    const { calls, results, ...response } = span.meaning;
    masked.meaning = {
      ...maskFields(response, settings, words),
      calls: calls?.map((call) => withCallFacts(call, maskFields(call, settings), withholder)),
      results: results?.map((result) => maskResult(result, withholder)),
    };
  } else if (hasKind(span, "tool")) {
    const call = withCallFacts(span.meaning, maskFields(span.meaning, settings), withholder);
    const result = resultOf({ ...masked, meaning: call });
    masked.meaning = { ...call, resultFacts: hiddenResultFacts(span.meaning, resultOf(span), result, withholder) };
  } else {
    masked.meaning = maskFields(meaning, settings, words);
  }
  return masked;
}

/** The fields that `sealed` has are taken from there. */
function maskFields<Fields extends object>(fields: Fields, { facts }: Settings, sealed: JsonObject = {}): Fields {
  const asResult = (secret: Json): string => resultHash(JSON.stringify(secret), facts.ignoreResultFields);
  const masked: Record<string, Json> = {};
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined)
      masked[name] = sealed[name] ?? maskWithFingerprints(value, name === "output" ? asResult : undefined);
  }
  return masked as Fields;
}

function withCallFacts<Masked extends RequestedCall>(
  call: RequestedCall,
  masked: Masked,
  withholder: Withholder,
): Masked {
  if (masked.args === call.args) return masked;
  const { settings } = withholder.rules;
  const facts = unlessAlike(readCall(call, settings).facts, readCall(masked, settings).facts);
  return {
    ...masked,
    callFacts: withValues(facts, { type: "tool_call", tool: call.tool, args: call.args }, withholder),
  };
}

function maskResult({ asked, ...result }: ReturnedResult, withholder: Withholder): ReturnedResult {
  const masked = maskFields(result, withholder.rules.settings);
  return {
    ...masked,
    resultFacts: hiddenResultFacts(asked ?? { tool: result.tool ?? "" }, result, masked, withholder),
  };
}

function hiddenResultFacts(
  requested: RequestedCall,
  original: ReturnedResult,
  masked: ReturnedResult,
  withholder: Withholder,
): object | undefined {
  if (masked.output === original.output) return undefined;
  const { settings } = withholder.rules;
  // The call may be a repeat, whose result has more facts than that of a first call.
  const call = { ...readCall(requested, settings), occurrence: 2 };
  const read = (result: ReturnedResult): ResultFacts =>
    resultFacts({ type: "tool_result", ...resultFields(result) }, outputText(result.output), call, settings.facts);
  const facts = unlessAlike(read(original), read(masked));
  const hash = facts && resultHash(outputText(original.output) ?? "", settings.facts.ignoreResultFields);
  return withValues(facts && { ...facts, hash }, { type: "tool_result", output: original.output }, withholder);
}

/** A mask may hide an id or a link, so the values of the original go with the facts whenever rules trace them. */
function withValues(facts: object | undefined, original: AnyEvent, withholder: Withholder): object | undefined {
  if (!withholder.rules.tracesValues) return facts;
  return { ...facts, values: at(withholder.seal(original), original.type, "facts", "values") };
}

function readCall({ tool, args, toolKind }: RequestedCall, settings: Settings): Call {
  return startCall(createHistory(), { type: "tool_call", tool, args, toolKind }, 1, false, settings);
}

/** The facts of the original as an event carries them, unless the masked payload reads the same. */
function unlessAlike(original: object, masked: object): object | undefined {
  const reading = (facts: object): string =>
    JSON.stringify(facts, (name, value) => (IDENTITY_FACTS.has(name) ? undefined : value));
  return reading(original) === reading(masked) ? undefined : { version: FACTS_VERSION, ...original };
}
