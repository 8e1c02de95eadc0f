import { isAlarm } from "../../core/events/finding.js";
import type { ScannedFinding, ScannedRun } from "../scan/result.js";
import { Families, groupBy, runKey } from "./families.js";
import type { Diagnostics, LabelFile, TraceOutcome } from "./labels.js";
import { matchLabels, type Target } from "./match-labels.js";

export type Outcome = TraceOutcome | "unknown";

/** The unit that has one outcome: a labelled file, or a run with the runs below it. */
export interface Trace {
  source: string;
  /** Absent for a whole file. */
  run?: string;
  outcome: Outcome;
  runs: ScannedRun[];
}

/** The runs of a scan, grouped into traces. The grouping holds for every scan of the same input. */
export class Traces implements Diagnostics {
  readonly all: Trace[];
  readonly families: Families;
  readonly problems: Diagnostics["problems"];
  readonly warnings: Diagnostics["warnings"];
  /** The labels file. Without one, the outcomes are the runs' own status. */
  readonly labelledBy: string | undefined;
  private readonly byRun = new Map<string, Trace>();

  constructor(runs: readonly ScannedRun[], labels?: LabelFile) {
    this.families = new Families(runs);
    this.labelledBy = labels?.source;
    this.problems = [];
    this.warnings = [];
    this.all = labels ? this.sortByLabels(runs, labels) : this.sortByStatus(runs);
    for (const trace of this.all) for (const run of trace.runs) this.byRun.set(runKey(run), trace);
  }

  /** Undefined for a finding that belongs to no run. */
  of(item: ScannedRun | ScannedFinding): Trace | undefined {
    return this.byRun.get(runKey(item));
  }

  with(outcome: Outcome): Trace[] {
    return this.all.filter((trace) => trace.outcome === outcome);
  }

  /** The traces that have an alarm, and their alarms. */
  alarmed(findings: readonly ScannedFinding[], outcome?: Outcome): Map<Trace, ScannedFinding[]> {
    const groups = [...groupBy(findings.filter(isAlarm), (finding) => this.of(finding))];
    return new Map(
      groups.flatMap(([trace, alarms]) =>
        trace && trace.outcome === (outcome ?? trace.outcome) ? [[trace, alarms]] : [],
      ),
    );
  }

  private sortByStatus(runs: readonly ScannedRun[]): Trace[] {
    return [...groupBy(runs, (run) => this.families.rootOf(run))].map(([root, family]) =>
      traceOf(root, outcomeOf(root), family),
    );
  }

  private sortByLabels(runs: readonly ScannedRun[], labels: LabelFile): Trace[] {
    const { outcomes, problems, warnings } = matchLabels(labels, runs);
    const byLine = (one: { line?: number }, other: { line?: number }): number => (one.line ?? 0) - (other.line ?? 0);
    for (const problem of [...labels.problems, ...problems].sort(byLine)) this.problems.push(problem);
    for (const warning of [...labels.warnings, ...warnings].sort(byLine)) this.warnings.push(warning);
    const partlyLabelled = new Set([...outcomes.keys()].map((target) => typeof target !== "string" && target.source));
    const targetOf = (run: ScannedRun): Target => {
      // The most specific label wins: that of the run or an ancestor, then that of a file.
      const line = this.families.ancestry(run);
      const labelled = [...line, ...line.map(({ source }) => source)].find((target) => outcomes.has(target));
      const root = this.families.rootOf(run);
      return labelled ?? (partlyLabelled.has(root.source) ? root : root.source);
    };
    return [...groupBy(runs, targetOf)].map(([target, own]) => {
      if (!outcomes.has(target)) this.warnings.push(unlabelled(target));
      return traceOf(target, outcomes.get(target) ?? "unknown", own);
    });
  }
}

export function traceTitle({ source, run }: Pick<Trace, "source" | "run">): string {
  return run === undefined ? source : `${source} (run ${run})`;
}

function traceOf(target: Target, outcome: Outcome, runs: ScannedRun[]): Trace {
  return typeof target === "string"
    ? { source: target, outcome, runs }
    : { source: target.source, run: target.run, outcome, runs };
}

/** An open, cancelled or retried run is neither a success nor a failure, as in `high_error_rate`. */
function outcomeOf({ status, willRetry, paused }: ScannedRun): Outcome {
  if (willRetry || paused || status === "open" || status === "cancelled") return "unknown";
  return status === "ok" ? "success" : "failure";
}

function unlabelled(target: Target): Diagnostics["warnings"][number] {
  if (typeof target === "string") return { source: target, message: "the trace has no label" };
  return { source: target.source, line: target.line, message: `the run "${target.run}" has no label` };
}
