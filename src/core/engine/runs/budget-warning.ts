import type { AnyEvent, EventOf } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import type { Rules } from "../rules.js";
import type { RunState } from "./run-state.js";

/** Says why a budget that is set cannot hold. It is asked at a run's first response without a price, and at its end. */
export function budgetWarning(
  event: AnyEvent,
  { coverage }: RunState,
  { settings, detectors }: Rules,
): string | undefined {
  const { maxCostPerRun, maxCostPerDay, maxTokensPerRun, maxTokensPerDay } = settings.budget;
  const limitsCost = (maxCostPerRun ?? maxCostPerDay) !== undefined;
  const limitsTokens = (maxTokensPerRun ?? maxTokensPerDay) !== undefined;
  if (!detectors.has("budget_exceeded")) return undefined;
  if (event.type === "model_response") {
    if (!limitsCost) return undefined;
    const { model } = event as EventOf<"model_response">;
    return model
      ? `the cost budget cannot be applied to the model "${excerpt(model)}", whose price is unknown; add it under prices in the config`
      : 'the cost budget cannot be applied to responses that name no model; record the model, or add "*" under prices in the config';
  }
  if (coverage.hasTokens || !coverage.hasCalls || (event.status ?? "ok") !== "ok") return undefined;
  const budget = limitsTokens ? "token" : limitsCost && !coverage.hasCost ? "cost" : undefined;
  return budget && `the ${budget} budget cannot be applied to runs that record no tokens`;
}
