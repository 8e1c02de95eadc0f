/** An amount of money, and how far it can be trusted. */
export interface Cost {
  /** In US dollars. Absent when it is unknown. */
  costUsd?: number;
  /** Some of it was worked out from tokens and a table of prices. */
  costIsEstimate?: boolean;
  /** Some tokens had no price, so the true cost is higher. */
  costIsPartial?: boolean;
}

/** Rounding keeps sums the same in any order, and ten times 0.1 from exceeding 1. */
export function roundDollars(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}

/** Adds a share of a cost to a total, in place. */
export function addCost<Total extends Cost>(total: Total, added: Cost, share = 1): Total {
  if (added.costUsd !== undefined) total.costUsd = roundDollars((total.costUsd ?? 0) + added.costUsd * share);
  if (added.costIsEstimate) total.costIsEstimate = true;
  if (added.costIsPartial) total.costIsPartial = true;
  return total;
}

/** Only the fields of a cost, and of those only the ones that are set. */
export function costOf(holder: Cost): Cost {
  return addCost({}, holder);
}

export function costOfResponse(response: Cost & { inputTokens?: number; outputTokens?: number }): Cost {
  const { costUsd, costIsEstimate, inputTokens = 0, outputTokens = 0 } = response;
  if (costUsd !== undefined) return { costUsd: Math.max(0, costUsd), costIsEstimate };
  return inputTokens + outputTokens > 0 ? { costIsPartial: true } : {};
}

/** A run that made calls has had a model's responses, so if it has no cost, the total is partial. */
export function totalCost(runs: Iterable<Cost & { toolCalls: number; tokens: number }>): Cost {
  const total: Cost = {};
  for (const run of runs) {
    addCost(total, run);
    if (run.costUsd === undefined && run.toolCalls + run.tokens > 0) total.costIsPartial = true;
  }
  return total;
}

export function formatDollars(usd: number): string {
  if (usd > 0 && usd < 0.00005) return "<$0.0001";
  const digits = usd >= 0.1 || usd === 0 ? 2 : usd >= 0.01 ? 3 : 4;
  return `$${usd.toFixed(digits).replace(/\B(?=(?:\d{3})+\.)/g, ",")}`;
}

/** Such as "$1.20", "about $1.20" for an estimate, "about $1.20 (partly unknown)", or "unknown". */
export function formatCost({ costUsd, costIsEstimate, costIsPartial }: Cost): string {
  if (costUsd === undefined) return "unknown";
  return `${costIsEstimate ? "about " : ""}${formatDollars(costUsd)}${costIsPartial ? " (partly unknown)" : ""}`;
}
