import type { RunSummary } from "../../detectors/signal.js";
import { addCost, type Cost, costOfResponse, roundDollars } from "../../events/cost.js";
import { type AnyEvent, isEvent } from "../../events/event.js";
import type { Finding } from "../../events/finding.js";
import type { FinishedCall } from "../../facts/finished-call.js";

interface ToolCounters {
  tool: string;
  /** `unknown` if neither the tool's name nor its call shows its kind. */
  kind: string;
  ok: number;
  error: number;
  blocked: number;
  /** How many calls fell into each of `DURATION_BUCKETS`. One more entry counts the calls that took longer. */
  durations: number[];
  totalSeconds: number;
}

/** Totals since an agent was first seen. They only rise. */
export interface Counters extends Cost {
  /** `retried` are attempts that another one followed, and `paused` the runs that a pause refused or cut short. */
  runs: Partial<Record<RunSummary["status"] | "retried" | "paused", number>>;
  inputTokens: number;
  outputTokens: number;
  /** The part of `costUsd` that was worked out from tokens. */
  estimatedUsd?: number;
  /** Tokens whose cost is unknown. */
  unpricedTokens?: number;
  findings: Pick<Finding, "type" | "severity" | "count">[];
  tools: ToolCounters[];
}

/** Upper bounds, in seconds. */
export const DURATION_BUCKETS = [0.1, 0.5, 2, 10, 60, 300];

export function createCounters(): Counters {
  return { runs: {}, inputTokens: 0, outputTokens: 0, findings: [], tools: [] };
}

export function countEvent(counters: Counters, event: AnyEvent, summary: RunSummary): void {
  if (isEvent(event, "model_response")) {
    const tokens = Math.max(0, (event.inputTokens ?? 0) + (event.outputTokens ?? 0));
    counters.inputTokens += Math.max(0, event.inputTokens ?? 0);
    counters.outputTokens += Math.max(0, event.outputTokens ?? 0);
    addCost(counters, costOfResponse(event));
    if (event.costIsEstimate) counters.estimatedUsd = roundDollars((counters.estimatedUsd ?? 0) + (event.costUsd ?? 0));
    if (event.costUsd === undefined) counters.unpricedTokens = (counters.unpricedTokens ?? 0) + tokens;
  } else if (event.type === "run_end") {
    const status = summary.willRetry ? "retried" : summary.paused ? "paused" : summary.status;
    counters.runs[status] = (counters.runs[status] ?? 0) + 1;
  }
}

/** Tools beyond the first `maxTools` are counted as `other`. */
export function countCall(
  { tools }: Counters,
  finished: FinishedCall,
  time: number | undefined,
  maxTools: number,
): void {
  const { call, blocked, result } = finished;
  const kind = call.facts.kind ?? "unknown";
  const counters = countersOf(tools, call.tool, kind) ?? addTool(tools, call.tool, kind, maxTools);
  if (blocked) counters.blocked++;
  else if (result.failed) counters.error++;
  else counters.ok++;
  if (blocked || time === undefined || call.time === undefined || time < call.time) return;
  const seconds = (time - call.time) / 1000;
  let bucket = 0;
  while (bucket < DURATION_BUCKETS.length && seconds > (DURATION_BUCKETS[bucket] ?? 0)) bucket++;
  counters.durations[bucket] = (counters.durations[bucket] ?? 0) + 1;
  counters.totalSeconds += seconds;
}

function countersOf(tools: readonly ToolCounters[], tool: string, kind: string): ToolCounters | undefined {
  return tools.find((each) => each.kind === kind && each.tool === tool);
}

function addTool(tools: ToolCounters[], name: string, kind: string, maxTools: number): ToolCounters {
  const names = new Set(tools.map(({ tool }) => tool));
  const tool = names.has(name) || names.size < maxTools ? name : "other";
  let counters = countersOf(tools, tool, kind);
  if (counters === undefined) {
    const durations = [...DURATION_BUCKETS.map(() => 0), 0];
    counters = { tool, kind, ok: 0, error: 0, blocked: 0, durations, totalSeconds: 0 };
    tools.push(counters);
  }
  return counters;
}

export function countByType({ findings }: Counters, { type, severity }: Finding): void {
  const counter = findings.find((each) => each.type === type && each.severity === severity);
  if (counter) counter.count++;
  else findings.push({ type, severity, count: 1 });
}
