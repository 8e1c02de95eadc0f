import type { Signal } from "../../detectors/signal.js";
import { addCost, type Cost } from "../../events/cost.js";
import { type Finding, isAlarm } from "../../events/finding.js";
import { sumWaste, type Waste } from "../../events/waste.js";
import { slide } from "../../facts/bounded.js";
import type { Call } from "../../facts/call.js";
import type { FinishedCall } from "../../facts/finished-call.js";

// A finding wastes the responses that it cites, and the calls that it cites if they failed, were blocked or were
// repeated for nothing. A call costs the time since the run's previous result, and its share of the response that
// made it. Several findings may cite one step, and only the first alarm adds it to an incident.

interface WastedStep {
  /** Those of a call and its result, or that of a response. */
  steps: number[];
  waste: Waste;
  /** The ids of the findings that include it. */
  citedBy: string[];
  isCounted?: true;
}

/** What a run remembers in order to say what a finding has wasted. */
export interface WastedSteps {
  /** The latest that a finding may cite. */
  steps: WastedStep[];
  /** The latest response with a usage. `left` is the share of it that no wasted step has taken. */
  response?: Cost & { step: number; tokens?: number; calls: number; left: number };
  /** When the model was last given something to respond to. */
  askedAt?: number;
}

/** As many as a finding lists. */
const MAX_STEPS = 100;
/** A step that took longer has most likely waited for a person's permission, which no trace records. */
const MAX_STEP_MS = 3_600_000;

export function noteUsage(wasted: WastedSteps, step: number, tokens: number, cost: Cost): void {
  const response = { step, tokens: tokens || undefined, calls: 0, left: 1 };
  if (tokens > 0 || cost.costUsd !== undefined) wasted.response = addCost<typeof response & Cost>(response, cost);
  // A source may give a response's text apart from its usage. After a call, though, this is another response.
  else if (wasted.response?.calls) wasted.response = undefined;
}

/** A repeat is judged at its start if it sends something again, or if the run records no results. */
export function noteCallStart(wasted: WastedSteps, call: Call): void {
  if (wasted.response) wasted.response.calls++;
  if (call.occurrence > 1 && (call.resultsUnknown || call.facts.kind === "send"))
    add(wasted, [call.step], 1, call.time);
  if (call.resultsUnknown && call.occurrence > 1) wasted.askedAt = call.time;
}

/** Gives what the call cost, if it was of no use or was a red check. A red check tells something, so it is no waste. */
export function noteCallEnd(wasted: WastedSteps, finished: FinishedCall, time: number | undefined): Waste | undefined {
  const { call, step, result, blocked, repeated, succeeded } = finished;
  const known = call.occurrence > 1 ? wasted.steps.findLast(({ steps }) => steps[0] === call.step) : undefined;
  let spent: Waste | undefined;
  if (result.failed || blocked || repeated) spent = (known ?? add(wasted, [call.step, step], 1, time)).waste;
  else if (!succeeded) spent = takeShare(wasted, 1, time);
  wasted.askedAt = time;
  return spent;
}

/** Adds the cited steps to the finding's waste, and tells the agent of those that no alarm has cited before. */
export function chargeSteps(wasted: WastedSteps, finding: Finding, cited: readonly number[], signals: Signal[]): void {
  const { response } = wasted;
  if (response?.left === 1 && cited.includes(response.step)) add(wasted, [response.step], 0, undefined);
  finding.waste ??= { calls: 0 };
  for (const each of wasted.steps) {
    if (each.citedBy.includes(finding.id) || !each.steps.some((step) => cited.includes(step))) continue;
    each.citedBy.push(finding.id);
    finding.waste = sumWaste(finding.waste, each.waste);
    if (each.isCounted || !isAlarm(finding)) continue;
    each.isCounted = true;
    signals.push({ kind: "wasted", step: each.steps[0], finding: finding.id, waste: each.waste });
  }
}

function add(wasted: WastedSteps, steps: number[], calls: 0 | 1, time: number | undefined): WastedStep {
  const added = { steps, waste: takeShare(wasted, calls, time), citedBy: [] };
  slide(wasted.steps, added, MAX_STEPS);
  return added;
}

function takeShare({ response, askedAt }: WastedSteps, calls: 0 | 1, time: number | undefined): Waste {
  const waste: Waste = { calls };
  const elapsed = (time ?? Number.NaN) - (askedAt ?? Number.NaN);
  if (elapsed >= 0 && elapsed <= MAX_STEP_MS) waste.seconds = elapsed / 1000;
  if (response === undefined) return waste;
  const share = Math.min(response.left, 1 / Math.max(1, calls * response.calls));
  response.left -= share;
  if (response.tokens !== undefined) waste.tokens = Math.round(response.tokens * share);
  return addCost(waste, response, share);
}
