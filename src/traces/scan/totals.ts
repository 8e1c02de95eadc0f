import type { Incident } from "../../core/engine/incidents/incident.js";
import { type Cost, totalCost } from "../../core/events/cost.js";
import { sumWaste, type Waste } from "../../core/events/waste.js";

interface Used extends Cost {
  toolCalls: number;
  failedToolCalls: number;
  tokens: number;
}

/** What all runs of a scan used. */
export interface ScanTotals extends Omit<Used, "tokens"> {
  /** Absent if no run records any. */
  tokens?: number;
  /** Runs that made calls and record no tokens. */
  runsWithoutTokens: number;
  /** What the alarms wasted, with each step counted once. */
  waste: Waste;
}

export function scanTotals(runs: readonly Used[], incidents: readonly Incident[]): ScanTotals {
  const sum = (of: (run: Used) => number): number => runs.reduce((total, run) => total + of(run), 0);
  return {
    toolCalls: sum((run) => run.toolCalls),
    failedToolCalls: sum((run) => run.failedToolCalls),
    tokens: sum((run) => run.tokens) || undefined,
    runsWithoutTokens: sum((run) => Number(run.toolCalls > 0 && run.tokens === 0)),
    ...totalCost(runs),
    waste: incidents.map(({ waste }) => waste).reduce(sumWaste, undefined) ?? { calls: 0 },
  };
}
