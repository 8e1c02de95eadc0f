import { fitsPattern } from "../../config/name-pattern.js";
import type { Settings } from "../../config/settings.js";
import { roundDollars } from "../../events/cost.js";
import type { EventOf } from "../../events/event.js";
import { listedRates, type Rate, type Rates } from "./price-table.js";

type Response = EventOf<"model_response">;

/** The response with an estimate of its cost, unless it states one, counts no tokens, or its model has no price. */
export function withCost(response: Response, prices: Settings["prices"]): Response {
  const { costUsd, model = "", inputTokens = 0, outputTokens = 0, time } = response;
  if (costUsd !== undefined || inputTokens + outputTokens <= 0) return response;
  const rates = configuredRates(model, prices) ?? (model === "" ? undefined : listedRates(model, time));
  const estimate = rates && costAt(rates, response);
  return estimate === undefined ? response : { ...response, costUsd: estimate, costIsEstimate: true };
}

/** The longest name or pattern that fits wins. */
function configuredRates(model: string, prices: Settings["prices"]): Rates | undefined {
  let best: string | undefined;
  for (const name in prices) if (name.length > (best?.length ?? -1) && fitsPattern(name, model)) best = name;
  const price = best === undefined ? undefined : prices[Object.hasOwn(prices, model) ? model : best];
  return price && [price.input, price.output, price.cacheRead, price.cacheWrite];
}

function costAt([input, output, read, write, longWrite]: Rates, response: Response): number | undefined {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = response;
  const long = Math.min(response.longCacheWriteTokens ?? 0, cacheWriteTokens);
  const cached = cacheReadTokens + cacheWriteTokens;
  // An input that is smaller than its cached part was counted without it, as Anthropic's API does.
  const fresh = inputTokens >= cached ? inputTokens - cached : inputTokens;
  const parts: [tokens: number, rate: Rate | null | undefined][] = [
    [fresh, input],
    [outputTokens, output],
    [cacheReadTokens, read ?? input],
    [cacheWriteTokens - long, write ?? input],
    [long, longWrite ?? write ?? input],
  ];
  let millionths = 0;
  for (const [tokens, rate] of parts) {
    if (tokens <= 0) continue;
    const price = Array.isArray(rate) ? rate.findLast(([above]) => fresh + cached > above || above === 0)?.[1] : rate;
    if (typeof price !== "number") return undefined;
    millionths += tokens * price;
  }
  return roundDollars(millionths / 1e6);
}
