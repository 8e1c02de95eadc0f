import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import type { Settings } from "../../core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { compileRules, type Rules } from "../../core/engine/rules.js";
import { totalCost } from "../../core/events/cost.js";
import { isAlarm } from "../../core/events/finding.js";
import type { ScannedFinding, ScannedRun, ScanResult, Usage } from "../scan/result.js";
import { upperBound } from "./binomial.js";
import { groupBy, runKey } from "./families.js";
import type { Outcome, Trace, Traces } from "./traces.js";

export type ByOutcome<Value> = Record<Outcome, Value>;

/** Each run counts once, under the strongest verdict that it would have got. */
export interface GuardTally {
  nudged: number;
  blocked: number;
  stopped: number;
  /** What the stopped runs went on to use: saved where they failed, cut where they succeeded. */
  afterStop: Usage;
  /** Stopped runs that record no tokens, so that their saving is unknown. */
  stoppedWithoutTokens: number;
}

export interface DetectorTally {
  type: string;
  /** Whether the detector is on for any of the agents. */
  enabled: boolean;
  /** Traces with an alarm. */
  flagged: ByOutcome<number>;
  /** Traces with a low finding. */
  low: ByOutcome<number>;
  /** The verdicts in the runs that this detector flags, whichever detector made the guard act. */
  guard: ByOutcome<GuardTally>;
}

/** What one config does to the traces. */
export interface Tally {
  /** The config's path. Absent for the defaults. */
  config?: string;
  /** The distinct values of `guard.mode` among the agents. */
  guardModes: string[];
  /** Traces with any alarm. */
  flagged: ByOutcome<number>;
  /** The share of successful traces with an alarm, and its one-sided 95% bound. Absent without such traces. */
  falseAlarms?: { rate: number; upperBound: number };
  detectors: DetectorTally[];
  guard: ByOutcome<GuardTally>;
  /** Alarms that belong to no run, such as `missed_run`. They are in no other count. */
  alarmsOutsideRuns: number;
  notChecked: ScanResult["notChecked"];
}

/** A scan, and the config that it was made under. */
export interface ConfiguredScan {
  result: ScanResult;
  config: CheckedConfig;
  configPath?: string;
}

export function byOutcome<Value>(valueFor: (outcome: Outcome) => Value): ByOutcome<Value> {
  return { success: valueFor("success"), failure: valueFor("failure"), unknown: valueFor("unknown") };
}

export function totalUsage(items: readonly (Usage | undefined)[]): Usage {
  const sum = (measure: "toolCalls" | "tokens"): number =>
    items.reduce((total, item) => total + (item?.[measure] ?? 0), 0);
  return {
    toolCalls: sum("toolCalls"),
    tokens: sum("tokens"),
    ...totalCost(items.filter((item) => item !== undefined)),
  };
}

export function tally(traces: Traces, { result, config, configPath }: ConfiguredScan): Tally {
  const { runs, findings, notChecked } = result;
  const blocks = new Set(runs.map(({ agent }) => (Object.hasOwn(config.agents ?? {}, agent) ? agent : undefined)));
  const rules = [...blocks].map((agent) => compileRules(settingsFor(config, agent), BUILT_IN_DETECTORS));
  const guarded = runs.filter(({ verdict }) => verdict !== "allow");
  const byType = groupBy(findings, ({ type }) => type);
  const flagged = countTraces(traces, findings.filter(isAlarm));
  const good = traces.with("success").length;
  return {
    config: configPath,
    guardModes: [...new Set(rules.map(({ settings }) => settings.guard.mode))],
    flagged,
    falseAlarms: good > 0 ? { rate: flagged.success / good, upperBound: upperBound(flagged.success, good) } : undefined,
    detectors: BUILT_IN_DETECTORS.map(({ id }) => {
      const own = groupBy(byType.get(id) ?? [], isAlarm);
      const flaggedRuns = new Set(own.get(true)?.map(runKey));
      return {
        type: id,
        enabled: rules.some(({ detectors }) => detectors.has(id)),
        flagged: countTraces(traces, own.get(true)),
        low: countTraces(traces, own.get(false)),
        guard: tallyGuard(
          traces,
          guarded.filter((run) => flaggedRuns.has(runKey(run))),
        ),
      };
    }),
    guard: tallyGuard(traces, guarded),
    alarmsOutsideRuns: findings.filter((finding) => isAlarm(finding) && traces.of(finding) === undefined).length,
    notChecked: [...notChecked, ...notSetUp(rules, runs.length)],
  };
}

/** Lists the detectors that judge nothing until they get a limit, so that their silence is not taken for health. */
function notSetUp(rules: readonly Rules[], runs: number): Tally["notChecked"] {
  const lacks = (type: string, isSet: (settings: Settings) => boolean, reason: string): Tally["notChecked"] => {
    const active = rules.filter(({ detectors }) => detectors.has(type));
    return active.length > 0 && !active.some(({ settings }) => isSet(settings)) ? [{ type, runs, reason }] : [];
  };
  return [
    ...lacks("budget_exceeded", ({ budget }) => Object.keys(budget).length > 0, "the config sets no budget"),
    ...lacks("missed_run", ({ expectEvery }) => expectEvery !== undefined, "the config sets no expectEvery"),
  ];
}

function countTraces(traces: Traces, findings: readonly ScannedFinding[] = []): ByOutcome<number> {
  const found: (Trace | undefined)[] = [...new Set(findings.map((finding) => traces.of(finding)))];
  return byOutcome((outcome) => found.filter((trace) => trace?.outcome === outcome).length);
}

function tallyGuard(traces: Traces, runs: readonly ScannedRun[]): ByOutcome<GuardTally> {
  return byOutcome((outcome) => {
    const own = runs.filter((run) => traces.of(run)?.outcome === outcome);
    const count = (verdict: ScannedRun["verdict"]): number => own.filter((run) => run.verdict === verdict).length;
    const afterStop = totalUsage(own.map((run) => run.afterStop));
    const stoppedWithoutTokens = own.filter((run) => run.verdict === "stop" && run.tokens === 0).length;
    return { nudged: count("nudge"), blocked: count("block"), stopped: count("stop"), afterStop, stoppedWithoutTokens };
  });
}
