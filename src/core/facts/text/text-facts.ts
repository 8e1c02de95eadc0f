import type { HealthSettings } from "../../config/settings.js";
import type { EventOf } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import { hashJson } from "../../events/hash.js";
import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { MASK } from "../../events/secrets/secrets.js";
import { readNumber } from "../../events/spelling.js";
import { type FactTypes, storedFacts } from "../stored-facts.js";
import { withoutClock } from "./prompt-clock.js";
import { type Emptiness, emptinessOf } from "./reply-content.js";
import { findRepetition, isSentence } from "./text-repetition.js";

export interface ResponseFacts {
  /** How often a passage of the text or the reasoning stands back to back. */
  repeats?: number;
  passage?: string;
  /** Equal for responses that say the same. Only prose has one: a label or JSON may rightly come many times. */
  key?: string;
}

export function responseFacts(event: EventOf<"model_response">): ResponseFacts {
  const stored = storedFacts<ResponseFacts>(event.facts, { repeats: "number", passage: "string", key: "string" });
  if (stored) return stored;
  const inText = findRepetition(event.text ?? "");
  const inReasoning = findRepetition(event.reasoning ?? "");
  const found = (inReasoning?.repeats ?? 0) > (inText?.repeats ?? 0) ? inReasoning : inText;
  const said = saidIn(event);
  const key = isSentence(said) ? hashJson(said) : undefined;
  return found ? { repeats: found.repeats, passage: excerpt(found.passage), key } : { key };
}

/** A model's response without its text, which would have to be masked first. */
export interface ResponseSummary
  extends ResponseFacts,
    Pick<EventOf<"model_response">, "finishReason" | "inputTokens" | "outputTokens" | "maxTokens" | "costUsd"> {
  /** Whether it has any text or reasoning. */
  hasWords: boolean;
  /** The start of those words, masked. */
  opening(): string;
}

export function summariseResponse(event: EventOf<"model_response">, keepsText: boolean): ResponseSummary {
  const { finishReason, inputTokens, outputTokens, maxTokens, costUsd } = event;
  const { repeats, passage, key } = responseFacts(event);
  const said = saidIn(event);
  return {
    finishReason,
    inputTokens,
    outputTokens,
    maxTokens,
    costUsd,
    repeats,
    passage: keepsText ? passage : passage && MASK,
    key,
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

interface PromptFacts {
  /** Equal for prompts that differ only in white space and the current date and time. */
  key?: string;
}

export function promptFacts(event: EventOf<"prompt">): PromptFacts {
  return storedFacts<PromptFacts>(event.facts, { key: "string" }) ?? { key: hashJson(withoutClock(event.text)) };
}
