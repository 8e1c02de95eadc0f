import type { Settings } from "../../core/config/settings.js";
import type { CheckedProcess } from "./definition.js";

/** Returns a warning for each setting that a user may rely on but that has no effect on this process. */
export function ineffectiveSettings(
  { model, journal }: CheckedProcess,
  { budget }: Settings,
  hasStore: boolean,
): string[] {
  const warnings: string[] = [];
  if (model !== undefined && (budget.maxCostPerRun ?? budget.maxCostPerDay) !== undefined) {
    warnings.push("a model's runs report no cost, so a dollar budget never stops them; set a budget of tokens");
  }
  if (hasStore && journal.backend === "memory") {
    warnings.push("journal.backend is memory, but a server stores all events; capture: none keeps their text out");
  }
  return warnings;
}
