import type { Coverage } from "../../core/detectors/coverage.js";
import type { RunSummary } from "../../core/detectors/signal.js";
import type { ToolCount } from "../../core/engine/runs/tool-counts.js";
import { type Cost, totalCost } from "../../core/events/cost.js";

/** All that a comparison needs of a run and its subagents. A missing field is unknown, and counts in no figure. */
export interface ComparedRun {
  /** Equal for runs that resemble each other, such as the turns of a session. They count as one observation. */
  group?: string;
  /** What a label says of it. */
  succeeded?: boolean;
  /** Its feedback, from 0 to 1. */
  score?: number;
  failed?: boolean;
  /** It has no end. */
  unfinished?: boolean;
  calls: number;
  failedCalls?: number;
  tokens?: number;
  costUsd?: number;
  costIsEstimate?: boolean;
  seconds?: number;
  /** Each alarm's detector, and the title of its incident. */
  alarms: { type: string; incident?: string }[];
  tools?: ToolCount[];
}

/** These alarms land on whichever run tips the balance, and say nothing of that run. */
const ABOUT_MANY_RUNS = ["high_error_rate", "tool_error_rate", "behaviour_changed"];

export function ownAlarms({ alarms }: ComparedRun): ComparedRun["alarms"] {
  return alarms.filter(({ type }) => !ABOUT_MANY_RUNS.includes(type));
}

type Member = Pick<RunSummary, "toolCalls" | "failedToolCalls" | "tokens"> &
  Cost & {
    coverage?: Coverage;
    tools?: ToolCount[];
  };

/** What a run and its subagents used together. What none of them recorded is unknown. */
export function usageOfFamily(
  family: readonly Member[],
): Pick<ComparedRun, "calls" | "failedCalls" | "tokens" | "costUsd" | "costIsEstimate" | "tools"> {
  const total = (key: "toolCalls" | "failedToolCalls" | "tokens"): number =>
    family.reduce((sum, run) => sum + run[key], 0);
  const has = (key: keyof Coverage): boolean => family.some(({ coverage }) => coverage?.[key]);
  const { costUsd, costIsEstimate, costIsPartial } = totalCost(family);
  return {
    calls: total("toolCalls"),
    failedCalls: has("hasResults") || !has("hasCalls") ? total("failedToolCalls") : undefined,
    tokens: has("hasTokens") ? total("tokens") : undefined,
    // A partly known cost would pass for a cheap run.
    costUsd: costIsPartial ? undefined : costUsd,
    costIsEstimate,
    tools: family.flatMap(({ tools = [] }) => tools),
  };
}
