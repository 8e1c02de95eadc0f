import type { CheckedConfig } from "../../core/config/parse-config.js";
import { detectorById } from "../../core/detectors/built-in.js";
import { counted } from "../../core/events/excerpt.js";
import type { ScanResult } from "../scan/result.js";
import { mostHitsAllowed, sampleNeeded, upperBound } from "./binomial.js";
import { suggestBudgets } from "./budgets.js";
import { type Advice, type Change, valueInForce, windowsFor, withChanges } from "./config-changes.js";
import { groupBy } from "./families.js";
import { type Loosening, loosen, needsOf, type Trial } from "./loosen.js";
import type { ConfiguredScan } from "./tally.js";
import { type Trace, type Traces, traceTitle } from "./traces.js";

/** Judges the same input under another config. With `sources`, only the runs in those files need be right. */
type Rejudge = (config: CheckedConfig, sources?: ReadonlySet<string>) => ScanResult;

interface AlarmCounts {
  total: number;
  /** Traces with an alarm under the config that was given, and under the suggested one. */
  before: number;
  after: number;
}

export interface Suggestion {
  /** `shown`: the 95% bound meets the target rate. `tooFew`: only the measured rate does. `missed`: neither does. */
  verdict: "shown" | "tooFew" | "missed";
  maxFalseAlarms: number;
  outcomesFrom: "labels" | "status";
  good: AlarmCounts;
  failed: AlarmCounts;
  /** Good traces that decided a value. They are quiet by construction, so the bound counts them as alarms. */
  fitted: number;
  /** The one-sided 95% bound on the share of new good traces that will have an alarm. */
  upperBound: number;
  /** How many good traces would show the rate, if no more of them had an alarm. */
  tracesNeeded: number;
  changes: Advice[];
  /** Alarms on good traces that no threshold removes, by detector. */
  unremovable: { type: string; traces: string[]; advice: string }[];
  notes: string[];
}

/** At more than this multiple of its default, a threshold hardly ever fires. */
const NEARLY_OFF = 3;

/** Fits thresholds and budgets to the successful traces. There must be at least one. */
export function suggest(
  traces: Traces,
  { config: base, result }: ConfiguredScan,
  maxFalseAlarms: number,
  rejudge: Rejudge,
): { suggestion: Suggestion; config: CheckedConfig } {
  const good = traces.with("success").length;
  const trial = trialOn(traces, { config: base, result }, rejudge);
  const loosened = fit(base, mostHitsAllowed(good, maxFalseAlarms) ?? 0, trial);
  const budgets = suggestBudgets(traces, base);
  const changes = [
    ...loosened.map((change) => adviceFor(change, loosened, trial)),
    ...windowsFor(base, loosened),
    ...budgets.advice,
  ];
  const config = withChanges(base, changes);
  // Every figure below comes from this one judgement of all the input.
  const { findings } = rejudge(config);
  const countsOf = (outcome: "success" | "failure"): AlarmCounts => ({
    total: traces.with(outcome).length,
    before: traces.alarmed(result.findings, outcome).size,
    after: traces.alarmed(findings, outcome).size,
  });
  const { after } = countsOf("success");
  const fitted = fittedTraces(loosened, trial);
  const bound = upperBound(after + fitted, good);
  const unremovable = [...traces.alarmed(findings, "success")].flatMap(([trace, alarms]) =>
    alarms.filter((alarm) => needsOf([alarm], config) === undefined).map(({ type }) => ({ type, trace })),
  );
  const suggestion: Suggestion = {
    verdict: after / good > maxFalseAlarms ? "missed" : bound > maxFalseAlarms ? "tooFew" : "shown",
    maxFalseAlarms,
    outcomesFrom: traces.labelledBy === undefined ? "status" : "labels",
    good: countsOf("success"),
    failed: countsOf("failure"),
    fitted,
    upperBound: bound,
    tracesNeeded: sampleNeeded(after + fitted, maxFalseAlarms),
    changes,
    unremovable: [...groupBy(unremovable, ({ type }) => type)].map(([type, own]) => ({
      type,
      traces: [...new Set(own.map(({ trace }) => trace))].map(traceTitle),
      advice: detectorById(type)?.wrongWhen ?? "",
    })),
    notes: budgets.notes,
  };
  return { suggestion, config };
}

/** Loosens until the remaining alarms and the traces that decided a value together number at most `most`. */
function fit(base: CheckedConfig, most: number, trial: Trial): Loosening[] {
  for (let allowed = most; ; ) {
    const loosened = loosen(base, allowed, trial);
    const room = Math.max(0, most - fittedTraces(loosened, trial));
    if (room >= allowed || trial(loosened).size > allowed) return loosened;
    allowed = room;
  }
}

/** Counts the good traces that decided a value: one for each value, but no more than were cleared. */
function fittedTraces(loosened: readonly Loosening[], trial: Trial): number {
  return Math.min(loosened.length, trial([]).size - trial(loosened).size);
}

/** Loosening cannot raise an alarm on a quiet agent, so a trial replays only the agents with a false alarm. */
function trialOn(traces: Traces, { config, result }: ConfiguredScan, rejudge: Rejudge): Trial<Trace> {
  const alarmed = traces.alarmed(result.findings, "success");
  const agents = new Set([...alarmed.values()].flat().map(({ agent }) => agent));
  const sources = new Set(result.runs.filter(({ agent }) => agents.has(agent)).map(({ source }) => source));
  const keyOf = (changes: readonly Change[]): string =>
    changes
      .map(({ agent, key, value }) => JSON.stringify([agent, key, value]))
      .sort()
      .join();
  const known = new Map<string, ReturnType<Trial<Trace>>>([[keyOf([]), alarmed]]);
  return (changes) => {
    const judge = (): ReturnType<Trial<Trace>> => {
      const { findings } = rejudge(withChanges(config, changes), sources);
      return traces.alarmed(
        findings.filter(({ agent }) => agents.has(agent)),
        "success",
      );
    };
    const answer = known.get(keyOf(changes)) ?? judge();
    known.set(keyOf(changes), answer);
    return answer;
  };
}

function adviceFor(change: Loosening, all: readonly Loosening[], trial: Trial<Trace>): Advice {
  const { agent, key, value, was, type, step } = change;
  const remaining = trial(all);
  const cleared: Trace[] = [...trial(all.filter((other) => other !== change)).keys()].filter(
    (trace) => !remaining.has(trace),
  );
  const example = cleared[0] ? `${cleared.length > 1 ? ", such as" : ":"} ${traceTitle(cleared[0])}` : "";
  const how = step === undefined ? "This is twice what they used." : "It is loosened no further than needed.";
  const isNearlyOff = step === 1 && value > NEARLY_OFF * (valueInForce({}, key) ?? value);
  const caution = isNearlyOff
    ? ` It all but switches ${type} off: see whether "telltale explain ${type}" has a narrower fix.`
    : "";
  const reason = `Was ${was}, at which ${type} flags ${counted(cleared.length, "more good trace")}${example}. ${how}${caution}`;
  return { agent, key, value, was, reason };
}
