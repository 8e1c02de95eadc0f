import type { EventFields } from "../../core/events/event.js";
import type { Json } from "../../core/events/json.js";
import { readNumber } from "../../core/events/spelling.js";

export type ResponseFields = EventFields["model_response"];
export type CallFields = EventFields["tool_call"];
export type ResultFields = EventFields["tool_result"];

/** What one content block or item of a model's response says. A tool that the provider ran has both call and result. */
export interface OutputPiece {
  text?: string;
  reasoning?: string;
  call?: CallFields;
  result?: ResultFields;
}

export function addWords(response: ResponseFields, { text, reasoning }: OutputPiece): void {
  if (text !== undefined) response.text = joined(response.text, text);
  if (reasoning) response.reasoning = joined(response.reasoning, reasoning);
}

/** Undefined if none of the counts is known. */
export function sumOfTokens(...counts: (Json | undefined)[]): number | undefined {
  const known = counts.map(readNumber).filter((count) => count !== undefined);
  return known.length === 0 ? undefined : known.reduce((sum, count) => sum + count);
}

/** The parts of the input that a provider's cache read or wrote. A count of 0 is left out. */
export function cacheTokens(read: unknown, written?: unknown, writtenForLong?: unknown): ResponseFields {
  const fields: ResponseFields = {};
  const [reads, writes, longWrites] = [readNumber(read), readNumber(written), readNumber(writtenForLong)];
  if (reads) fields.cacheReadTokens = reads;
  if (writes) fields.cacheWriteTokens = writes;
  if (longWrites) fields.longCacheWriteTokens = longWrites;
  return fields;
}

/**
 * The same from LangChain's `input_token_details`, which LangSmith and Langfuse keep. With Anthropic, writes stand under how long they are kept, and
 * `cache_creation` may then be 0. With OpenAI, the service tier comes first in the name.
 */
export function langChainCacheTokens(details: object | undefined): ResponseFields {
  const count = (name: RegExp): number | undefined =>
    sumOfTokens(...Object.entries(details ?? {}).flatMap(([key, value]) => (name.test(key) ? value : [])));
  const writes = count(/ephemeral_\w+_input_tokens$/) || count(/cache_creation/);
  return cacheTokens(count(/cache_read|cached/), writes, count(/ephemeral_1hr?_input_tokens$/));
}

function joined(earlier: string | undefined, later: string): string {
  return earlier && later ? `${earlier}\n${later}` : earlier || later;
}
