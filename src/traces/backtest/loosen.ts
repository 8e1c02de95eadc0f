import type { CheckedConfig } from "../../core/config/parse-config.js";
import type { Finding } from "../../core/events/finding.js";
import { firstThatHolds } from "./binomial.js";
import { type Change, ownerOf, pathOf, valueInForce } from "./config-changes.js";
import { groupBy } from "./families.js";
import { isLooser, roundOff, thresholdsOf } from "./thresholds.js";

export interface Loosening extends Change {
  /** The id of the detector that the change loosens. */
  type: string;
  was: number;
  step?: number;
  /** The tightest value that may be suggested: one step looser than before, and no tighter than the floor. */
  least: number;
}

/** Judges the traces again under the changes, and returns the good ones that still have an alarm. */
export type Trial<Trace = unknown> = (changes: readonly Change[]) => Map<Trace, Finding[]>;

type Chosen = Map<string, Loosening>;

/** A safety limit. Each round loosens by at least a step, and real searches take two or three rounds. */
const MAX_ROUNDS = 40;

/**
 * Loosens thresholds as little as possible, until at most `allowed` good traces have an alarm or no more can be
 * cleared. It takes several rounds, because one detector may flag what another lets go: `no_progress` after `stuck`.
 * A value that is changed ends no tighter than in `floor`, which holds the defaults unless it is given.
 */
export function loosen(config: CheckedConfig, allowed: number, trial: Trial, floor: CheckedConfig = {}): Loosening[] {
  const chosen: Chosen = new Map();
  let alarmed = trial([]);
  for (let round = 0; round < MAX_ROUNDS && alarmed.size > allowed; round++) {
    const needs = [...alarmed.values()]
      .map((alarms) => needsOf(alarms, config, chosen, floor))
      .filter((each) => each !== undefined);
    if (needs.length === 0) break;
    chooseCheapest(needs, alarmed.size - allowed, chosen);
    alarmed = trial([...chosen.values()]);
  }
  const goal = Math.max(allowed, alarmed.size);
  for (const [id, change] of [...chosen]) {
    const others = [...chosen.values()].filter((other) => other !== change);
    const meetsGoal = (value?: number): boolean =>
      trial(value === undefined ? others : [...others, { ...change, value }]).size <= goal;
    if (meetsGoal()) chosen.delete(id);
    else change.value = tightest(change, meetsGoal);
  }
  return [...chosen.values()];
}

/** The changes that would clear all of a trace's alarms, or undefined if no change would. */
export function needsOf(
  alarms: readonly Finding[],
  config: CheckedConfig,
  chosen: Chosen = new Map(),
  floor: CheckedConfig = {},
): Loosening[] | undefined {
  const needs: Chosen = new Map();
  for (const alarm of alarms) {
    const thresholds = thresholdsOf(alarm);
    if (thresholds.length === 0) return undefined;
    for (const { key, step, clearedAt, limit } of thresholds) {
      const agent = ownerOf(config, key, alarm.agent);
      const was = valueInForce(config, key, agent) ?? 0;
      const looser = (one: number, other: number): number => (isLooser({ step }, one, other) ? one : other);
      const stepFrom = (value: number): number => roundOff(value + (step ?? 0));
      const least = looser(stepFrom(was), valueInForce(floor, key) ?? was);
      const current = chosen.get(idOf({ agent, key }))?.value ?? was;
      const value = [clearedAt, least, stepFrom(current)].reduce(looser);
      if (isLooser({ step }, value, limit)) return undefined;
      adopt({ agent, key, value, type: alarm.type, was, step, least }, needs);
    }
  }
  return [...needs.values()];
}

/** Takes the needs that clear the most traces for the least loosening, until `excess` traces are cleared. */
function chooseCheapest(needs: Loosening[][], excess: number, chosen: Chosen): void {
  let open = [...groupBy(needs, (each) => JSON.stringify(each)).values()].map((alike) => ({
    needs: alike[0] ?? [],
    traces: alike.length,
  }));
  for (let cleared = 0; cleared < excess && open.length > 0; ) {
    const priced = open.map((option) => {
      const after = new Map(chosen);
      for (const need of option.needs) adopt(need, after);
      const left = open.filter((other) => costOf(other.needs, after) > 0);
      const gain = countTraces(open) - countTraces(left);
      return { option, left, gain, price: costOf(option.needs, chosen) / Math.min(gain, excess - cleared) };
    });
    const best = priced.reduce((one, other) => (other.price < one.price ? other : one));
    for (const need of best.option.needs) adopt(need, chosen);
    cleared += best.gain;
    open = best.left;
  }
}

function countTraces(options: readonly { traces: number }[]): number {
  return options.reduce((sum, { traces }) => sum + traces, 0);
}

/** The cost of a change is its log ratio, so that counts, shares and budgets can be compared. */
function costOf(needs: readonly Loosening[], chosen: Chosen): number {
  return needs.reduce((cost, need) => {
    const current = chosen.get(idOf(need))?.value ?? need.was;
    return (
      cost + (isLooser(need, need.value, current) ? Math.abs(Math.log(need.value / (current || 0.01 * need.value))) : 0)
    );
  }, 0);
}

function adopt(need: Loosening, chosen: Chosen): void {
  if (isLooser(need, need.value, chosen.get(idOf(need))?.value ?? need.was)) chosen.set(idOf(need), need);
}

function idOf(change: Omit<Change, "value">): string {
  return pathOf(change).join("\0");
}

/** Bisects for the tightest value that meets the goal, since the estimate from an alarm's count may overshoot. */
function tightest({ value, step, least }: Loosening, meetsGoal: (value: number) => boolean): number {
  if (step === undefined) return value;
  const steps = Math.floor(roundOff((value - least) / step));
  const valueAt = (index: number): number => roundOff(value - (steps - index) * step);
  return valueAt(firstThatHolds(0, steps, (index) => meetsGoal(valueAt(index))));
}
