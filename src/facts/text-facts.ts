import type { HealthSettings } from "../config/settings.js";
import type { EventOf } from "../events/event.js";
import { excerpt } from "../events/excerpt.js";
import { isObject, type Json, parseEmbeddedJson } from "../events/json.js";
import { readNumber } from "../events/spelling.js";
import { hashJson } from "./hash.js";
import { storedFacts } from "./stored-facts.js";
import { findRepetition } from "./text-repetition.js";
import { maskTimestamps } from "./volatile.js";

export interface ResponseFacts {
  /** How often a passage of the text or the reasoning stands back to back. */
  repeats?: number;
  passage?: string;
}

export function responseFacts(event: EventOf<"model_response">): ResponseFacts {
  const stored = storedFacts<ResponseFacts>(event.facts, { repeats: "number", passage: "string" });
  if (stored) return stored;
  const inText = findRepetition(event.text ?? "");
  const inReasoning = findRepetition(event.reasoning ?? "");
  const found = (inReasoning?.repeats ?? 0) > (inText?.repeats ?? 0) ? inReasoning : inText;
  return found ? { repeats: found.repeats, passage: excerpt(found.passage) } : {};
}

export interface ReplyFacts {
  /** Code points, trimmed. Absent when no reply was recorded. */
  length?: number;
  /** It is one of `health.silentReplies`. */
  silent?: boolean;
}

export function replyFacts(event: Pick<EventOf<"run_end">, "reply" | "facts">, health: HealthSettings): ReplyFacts {
  const reply = event.reply?.trim();
  const silent = reply !== undefined && health.silentReplies.some((each) => each.trim() === reply);
  const stored = storedFacts<ReplyFacts>(event.facts, { length: "number", silent: "boolean" });
  if (stored) return { length: stored.length, silent: silent || stored.silent };
  if (reply === undefined) return {};
  return { length: reply.length - (reply.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0), silent };
}

export function retrievalScore(event: EventOf<"retrieval">): number | undefined {
  const content = event.content as Json | undefined;
  const parsed = typeof content === "string" ? parseEmbeddedJson(content) : content;
  const documents = Array.isArray(parsed) ? parsed : [parsed];
  const scores = documents.flatMap((each) =>
    isObject(each) ? (readNumber(each.similarity_score ?? each.similarityScore ?? each.score) ?? []) : [],
  );
  return event.score ?? (scores.length > 0 ? scores.reduce((best, score) => Math.max(best, score)) : undefined);
}

export interface PromptFacts {
  /** Equal for prompts that differ only in dates, times and white space. */
  key?: string;
}

export function promptFacts(event: EventOf<"prompt">): PromptFacts {
  return storedFacts<PromptFacts>(event.facts, { key: "string" }) ?? { key: hashJson(withoutClock(event.text)) };
}

const DATE =
  /\b(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}(?: \d\d?(?:st|nd|rd|th)?,?)? \d{4}|\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?|1\d{9}(?:\d{3})?)\b/g;
const TELLS_THE_TIME = /\b(?:today|now|current|date|time|timestamp|it is)\b/i;

/** A bare date is masked only on a line that tells the time: elsewhere it may be a deadline that changed. */
export function withoutClock(prompt: string): string {
  return maskTimestamps(prompt)
    .split("\n")
    .map((line) => (TELLS_THE_TIME.test(line) ? line.replace(DATE, "<time>") : line).trim())
    .filter((line) => line !== "")
    .join("\n");
}
