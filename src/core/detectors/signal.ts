import type { Cost } from "../events/cost.js";
import type { EndStatus, EventFields, RunSlice } from "../events/event.js";
import type { Cause } from "../events/finding.js";
import type { JsonObject } from "../events/json.js";
import type { Waste } from "../events/waste.js";
import { oldestFirst, type Ring, ringOf } from "../facts/bounded.js";
import type { Check } from "../facts/checks/checks.js";

/** A run in a few numbers. */
export interface RunSummary extends RunSlice, Cost {
  /** The model of its latest response that named one. */
  model?: string;
  /** `open` for a run that was given up without an end. */
  status: EndStatus | "open";
  willRetry: boolean;
  /** It was stopped only because its agent was paused. */
  paused?: boolean;
  /** Masked. */
  error?: string;
  toolCalls: number;
  failedToolCalls: number;
  tokens: number;
  memoryWrites: number;
  contradictions: number;
}

/** What a run tells its agent. Signals hold no payloads, so the rules that span runs need none. */
export interface SignalFields {
  runStarted: Record<never, never>;
  callStarted: { tool: string; key?: string };
  /** A call that ran; a blocked one gives no such signal. */
  callFinished: { tool: string; failed: boolean; attempt: number; error?: string; cause?: Cause };
  check: { check: Check };
  /** An unknown cost counts as 0 here. */
  usage: { tokens: number; costUsd: number; costIsEstimate?: boolean };
  /** An alarm is the first to cite a wasted step. */
  wasted: { finding: string; waste: Waste };
  memory: EventFields["memory"];
  /** The reply of a successful run. `silent`: it is one of `health.silentReplies`. */
  reply: { length: number; silent: boolean; hasContent: boolean; answersNotification?: boolean };
  /** `cause` is why it failed: the tool that it last failed with, or else its own error. */
  runEnded: RunSummary & { cause?: Cause; isIncomplete?: boolean };
  heartbeat: Record<never, never>;
  /** What a detector has passed to `emit`. Only that detector hears it. */
  own: { detector: string; data: JsonObject };
  tick: { time: number };
}

export type SignalOf<Kind extends keyof SignalFields> = {
  [Each in Kind]: { kind: Each; step?: number; time?: number } & SignalFields[Each];
}[Kind];

export type Signal = SignalOf<keyof SignalFields>;

type Ending = Pick<RunSummary, "status"> & Partial<Pick<RunSummary, "willRetry" | "paused">>;

/** A cancelled run, one that a pause refused, and an attempt that will be retried are in no window. */
export function isCounted({ status, willRetry, paused }: Ending): boolean {
  return status !== "cancelled" && status !== "open" && !willRetry && !paused;
}

export function isFailed({ status }: Ending): boolean {
  return status === "error" || status === "stopped";
}

/** At a run's end, its calls in a window become nobody's. They leave it if the run is cancelled or will be retried. */
export function settleRun(
  calls: Ring<{ run?: string }>,
  run: string | undefined,
  { status, willRetry }: RunSummary,
): void {
  if (status === "cancelled" || willRetry)
    Object.assign(calls, ringOf(oldestFirst(calls).filter((call) => call.run !== run)));
  for (const call of calls.entries) if (call.run !== undefined && call.run === run) call.run = undefined;
}
