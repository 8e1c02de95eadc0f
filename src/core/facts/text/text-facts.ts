import type { HealthSettings } from "../../config/settings.js";
import type { EventOf } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { safeHash } from "../../events/secrets/fingerprints.js";
import { MASK } from "../../events/secrets/secrets.js";
import { readNumber } from "../../events/spelling.js";
import { type FactTypes, storedFacts } from "../stored-facts.js";
import { type CallForm, findPrintedCall, formAskedFor, type PrintedCall } from "./printed-call.js";
import { withoutClock } from "./prompt-clock.js";
import { type Emptiness, emptinessOf } from "./reply-content.js";
import { findRepetition, isSentence } from "./text-repetition.js";

export interface ResponseFacts {
  /** How often a passage of the text or the reasoning stands back to back. */
  repeats?: number;
  passage?: string;
  /** Equal for responses that say the same. Only prose has one: a label or JSON may rightly come many times. */
  key?: string;
  /** Its text is long enough to be work in itself, such as a draft or a review. */
  isLong?: boolean;
}

export const WRITTEN_WORK_CHARS = 400;
/** Where no text is recorded, only the tokens tell. They include reasoning, so it takes more of them. */
const WRITTEN_WORK_TOKENS = 500;

const RESPONSE_FACT_TYPES: FactTypes<ResponseFacts> = {
  repeats: "number",
  passage: "string",
  key: "string",
  isLong: "boolean",
};

export function responseFacts(event: EventOf<"model_response">): ResponseFacts {
  const stored = storedFacts<ResponseFacts>(event.facts, RESPONSE_FACT_TYPES);
  if (stored) return stored;
  const inText = findRepetition(event.text ?? "");
  const inReasoning = findRepetition(event.reasoning ?? "");
  const found = (inReasoning?.repeats ?? 0) > (inText?.repeats ?? 0) ? inReasoning : inText;
  const key = proseKey(saidIn(event));
  const isLong = (event.text?.length ?? 0) >= WRITTEN_WORK_CHARS || undefined;
  return found ? { repeats: found.repeats, passage: excerpt(found.passage), key, isLong } : { key, isLong };
}

function proseKey(text: string): string | undefined {
  return isSentence(text) ? safeHash(text) : undefined;
}

/** A model's response without its text, which would have to be masked first. */
export interface ResponseSummary
  extends ResponseFacts,
    Pick<
      EventOf<"model_response">,
      "finishReason" | "inputTokens" | "outputTokens" | "maxTokens" | "costUsd" | "costIsEstimate"
    > {
  /** Whether it has any text or reasoning. */
  hasWords: boolean;
  /** The start of those words, masked. */
  opening(): string;
}

export function summariseResponse(event: EventOf<"model_response">, keepsText: boolean): ResponseSummary {
  const { finishReason, inputTokens, outputTokens, maxTokens, costUsd, costIsEstimate } = event;
  const { repeats, passage, key, isLong } = responseFacts(event);
  const said = saidIn(event);
  return {
    finishReason,
    inputTokens,
    outputTokens,
    maxTokens,
    costUsd,
    costIsEstimate,
    repeats,
    passage: keepsText ? passage : passage && MASK,
    key,
    isLong: isLong || (said === "" && (outputTokens ?? 0) >= WRITTEN_WORK_TOKENS),
    hasWords: said !== "",
    opening: () => (keepsText ? excerpt(said) : MASK),
  };
}

function saidIn({ text, reasoning }: EventOf<"model_response">): string {
  return text?.trim() || reasoning?.trim() || "";
}

interface ReplyFacts {
  /** Code points, trimmed. Absent when no reply was recorded. */
  length?: number;
  /** It is one of `health.silentReplies`. */
  silent?: boolean;
  /** Set if it has no content. */
  says?: Emptiness;
}

const REPLY_FACT_TYPES: FactTypes<ReplyFacts> = { length: "number", silent: "boolean", says: ["nothing", "done"] };

export function replyFacts(event: Pick<EventOf<"run_end">, "reply" | "facts">, health: HealthSettings): ReplyFacts {
  const reply = event.reply?.trim();
  const silent = reply !== undefined && health.silentReplies.some((each) => each.trim() === reply);
  const stored = storedFacts<ReplyFacts>(event.facts, REPLY_FACT_TYPES);
  if (stored) return { ...stored, silent: silent || stored.silent };
  if (reply === undefined) return {};
  const length = reply.length - (reply.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
  return { length, silent, says: emptinessOf(reply) };
}

/** Equal for replies that say the same. As with a response, only prose has one. */
export function replyKey({ reply = "", facts }: EventOf<"run_end">): string | undefined {
  const stored = storedFacts<{ key: string }>(facts, { key: "string" });
  return stored ? stored.key : proseKey(reply.trim());
}

export function printedCallIn({ reply = "", facts }: EventOf<"run_end">): PrintedCall {
  const types: FactTypes<PrintedCall> = { printsCall: ["markup", "data", "name"], printedTool: "string" };
  return storedFacts(facts, types) ?? findPrintedCall(reply.trim());
}

/** What is known of a person's message or of a system prompt. */
interface MessageFacts {
  /** Equal for the same text. Prompts may differ in white space and the current date and time. */
  key?: string;
  asksFor?: CallForm;
}

const MESSAGE_FACT_TYPES: FactTypes<MessageFacts> = { key: "string", asksFor: ["markup", "data"] };

export function messageFacts(text: string | undefined, facts: unknown): MessageFacts {
  return { key: messageKey(text, facts), asksFor: messageAsksFor(text, facts) };
}

export function messageKey(text: string | undefined, facts: unknown): MessageFacts["key"] {
  const stored = storedFacts(facts, MESSAGE_FACT_TYPES);
  return stored || !text || text === MASK ? stored?.key : safeHash(text.trim());
}

export function messageAsksFor(text: string | undefined, facts: unknown): MessageFacts["asksFor"] {
  const stored = storedFacts(facts, MESSAGE_FACT_TYPES);
  return stored || !text ? stored?.asksFor : formAskedFor(text);
}

interface StartFacts {
  /** No person asked: the agent was only told that something happened. */
  isNotification?: boolean;
}

export function startFacts({ input, trigger, facts }: EventOf<"run_start">): StartFacts {
  const isNotification = input === undefined && typeof trigger === "string" && /notification$/i.test(trigger);
  return storedFacts<StartFacts>(facts, { isNotification: "boolean" }) ?? { isNotification };
}

export function retrievalScore(event: EventOf<"retrieval">): number | undefined {
  if (event.score !== undefined) return event.score;
  const content = event.content as Json | undefined;
  const parsed = typeof content === "string" ? parseEmbeddedJson(content) : content;
  const documents = Array.isArray(parsed) ? parsed : [parsed];
  const scores = documents.flatMap((each) =>
    isObject(each) ? (readNumber(each.similarity_score ?? each.similarityScore ?? each.score) ?? []) : [],
  );
  return scores.length > 0 ? scores.reduce((best, score) => Math.max(best, score)) : undefined;
}

export function promptFacts({ text, facts }: EventOf<"prompt">): MessageFacts {
  return storedFacts(facts, MESSAGE_FACT_TYPES) ?? { key: safeHash(withoutClock(text)), asksFor: formAskedFor(text) };
}
