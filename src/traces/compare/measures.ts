import { type ComparedRun, ownAlarms } from "./compared-run.js";
import type { ComparedMeasure } from "./comparison.js";

export type Unit = ComparedMeasure["unit"];

/** What a change is judged by, the weightiest first. An agent that succeeds more often may take more calls to do so. */
export const CONCERNS = ["outcome", "failure", "health", "alarm", "effort"] as const;

export interface Measure extends Pick<ComparedMeasure, "id" | "name" | "unit" | "concern"> {
  of(run: ComparedRun): number | boolean | undefined;
}

const OUTCOMES: Measure[] = [
  { id: "succeeded", name: "successful runs", unit: "share", concern: "outcome", of: (run) => run.succeeded },
  { id: "score", name: "feedback score", unit: "number", concern: "outcome", of: (run) => run.score },
];

const UNFINISHED: Measure = {
  id: "unfinished",
  name: "runs without an end",
  unit: "share",
  concern: "failure",
  of: (run) => run.unfinished === true,
};

const FAILURES: Measure[] = [
  { id: "failed", name: "failed runs", unit: "share", concern: "failure", of: (run) => run.failed },
  { id: "failedCalls", name: "failed calls a run", unit: "number", concern: "health", of: (run) => run.failedCalls },
  {
    id: "alarms",
    name: "runs with an alarm",
    unit: "share",
    concern: "health",
    of: (run) => ownAlarms(run).length > 0,
  },
];

const EFFORT: Measure[] = [
  { id: "calls", name: "calls a run", unit: "number", concern: "effort", of: (run) => run.calls },
  { id: "tokens", name: "tokens a run", unit: "number", concern: "effort", of: (run) => run.tokens },
  { id: "costUsd", name: "cost a run", unit: "usd", concern: "effort", of: (run) => run.costUsd },
  { id: "seconds", name: "time a run", unit: "seconds", concern: "effort", of: (run) => run.seconds },
];

/** The measures for these runs. Outcomes, runs without an end and kinds of alarm appear only if some run has them. */
export function measuresFor(runs: readonly ComparedRun[]): Measure[] {
  const types = [...new Set(runs.flatMap(ownAlarms).map(({ type }) => type))].sort();
  return [
    ...OUTCOMES.filter((measure) => runs.some((run) => measure.of(run) !== undefined)),
    ...(runs.some(UNFINISHED.of) ? [UNFINISHED] : []),
    ...FAILURES,
    ...types.map(alarmMeasure),
    ...EFFORT,
  ];
}

function alarmMeasure(type: string): Measure {
  const of = (run: ComparedRun): boolean => run.alarms.some((alarm) => alarm.type === type);
  return { id: `alarms.${type}`, name: `runs with ${type}`, unit: "share", concern: "alarm", of };
}
