import { addCost, type Cost, formatCost } from "./cost.js";
import { formatDuration } from "./duration.js";
import { counted } from "./excerpt.js";

/** What was spent for nothing. A measure that the trace does not record is absent. */
export interface Waste extends Cost {
  calls: number;
  seconds?: number;
  tokens?: number;
}

/** A new value, since copies of a finding share the old one. */
export function sumWaste(one: Waste | undefined, other: Waste | undefined): Waste | undefined {
  if (one === undefined || other === undefined) return one ?? other;
  const sum = addCost({ ...one, calls: one.calls + other.calls }, other);
  if (other.seconds !== undefined) sum.seconds = Math.round(((one.seconds ?? 0) + other.seconds) * 1000) / 1000;
  if (other.tokens !== undefined) sum.tokens = (one.tokens ?? 0) + other.tokens;
  const lacksCost = [one, other].some((each) => isSomething(each) && each.costUsd === undefined);
  if (lacksCost && sum.costUsd !== undefined) sum.costIsPartial = true;
  return sum;
}

/** Such as "4 calls, 12s, 48,200 tokens, about $0.15". Empty if nothing was wasted. */
export function describeWaste(waste: Waste | undefined): string {
  if (waste === undefined || !isSomething(waste)) return "";
  const { calls, seconds = 0, tokens, costUsd } = waste;
  return [
    calls > 0 && counted(calls, "call"),
    seconds >= 1 && formatDuration(Math.round(seconds)),
    tokens !== undefined && counted(tokens, "token"),
    costUsd === undefined ? "cost unknown" : formatCost(waste),
  ]
    .filter(Boolean)
    .join(", ");
}

function isSomething({ calls, tokens = 0, costUsd = 0 }: Waste): boolean {
  return calls + tokens + costUsd > 0;
}
