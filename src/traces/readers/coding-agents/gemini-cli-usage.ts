import type { Json } from "../../../core/events/json.js";
import { asString, at } from "../fields.js";
import { cacheTokens, type ResponseFields, sumOfTokens } from "../model-output.js";

/** The `model` and `tokens` of a message in a chat. Its `input` includes the cache. */
export function geminiUsage(model: Json | undefined, tokens: Json | undefined): ResponseFields {
  return {
    model: asString(model),
    inputTokens: sumOfTokens(at(tokens, "input"), at(tokens, "tool")),
    ...cacheTokens(at(tokens, "cached")),
    outputTokens: sumOfTokens(at(tokens, "output"), at(tokens, "thoughts")),
  };
}
