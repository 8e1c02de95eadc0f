import { VERDICT_RANK, type VerdictAction } from "../../core/events/finding.js";
import type { ScanResult, Usage } from "../scan/result.js";
import type { Diagnostics } from "./labels.js";
import { type ByOutcome, byOutcome, type ConfiguredScan, type Tally, tally, totalUsage } from "./tally.js";
import type { Outcome, Trace, Traces } from "./traces.js";

/** The alarms and the verdict that one trace gets under a config. */
interface TraceJudgement {
  /** The detectors that raised an alarm. */
  alarms: string[];
  /** The strongest verdict in any of the trace's runs. */
  verdict: VerdictAction;
}

interface NamedTrace {
  source: string;
  run?: string;
  outcome: Outcome;
}

/** What `backtest --format json` prints. */
export interface Backtest extends Tally, Diagnostics {
  outcomesFrom: "labels" | "status";
  labels?: string;
  traces: ByOutcome<number>;
  /** The traces' total usage, to compare the savings with. */
  used: ByOutcome<Usage & { runs: number }>;
  flaggedTraces: (NamedTrace & TraceJudgement)[];
  /** The second config, and the traces on which it differs from the first. */
  against?: Tally & { differences: (NamedTrace & { before: TraceJudgement; after: TraceJudgement })[] };
  files: ScanResult["files"];
}

export function backtest(traces: Traces, first: ConfiguredScan, second?: ConfiguredScan): Backtest {
  const judgeFirst = judgeOf(traces, first.result);
  const named = ({ source, run, outcome }: Trace): NamedTrace => ({ source, run, outcome });
  const differences = (judgeSecond: typeof judgeFirst): NonNullable<Backtest["against"]>["differences"] =>
    traces.all
      .map((trace) => ({ ...named(trace), before: judgeFirst(trace), after: judgeSecond(trace) }))
      .filter(({ before, after }) => JSON.stringify(before) !== JSON.stringify(after));
  return {
    outcomesFrom: traces.labelledBy === undefined ? "status" : "labels",
    labels: traces.labelledBy,
    traces: byOutcome((outcome) => traces.with(outcome).length),
    used: byOutcome((outcome) => {
      const runs = traces.with(outcome).flatMap((trace) => trace.runs);
      return { runs: runs.length, ...totalUsage(runs) };
    }),
    ...tally(traces, first),
    flaggedTraces: traces.all
      .map((trace) => ({ ...named(trace), ...judgeFirst(trace) }))
      .filter(({ alarms, verdict }) => alarms.length > 0 || verdict !== "allow"),
    against: second && { ...tally(traces, second), differences: differences(judgeOf(traces, second.result)) },
    ...diagnosticsOf(traces, first.result),
    files: first.result.files,
  };
}

/** The problems and warnings of the traces, followed by those of their labels. */
export function diagnosticsOf(traces: Traces, { problems, warnings }: ScanResult): Diagnostics {
  return { warnings: [...warnings, ...traces.warnings], problems: [...problems, ...traces.problems] };
}

function judgeOf(traces: Traces, { runs, findings }: ScanResult): (trace: Trace) => TraceJudgement {
  const alarmed = traces.alarmed(findings);
  const verdicts = new Map<Trace | undefined, VerdictAction>();
  for (const run of runs) {
    const trace = traces.of(run);
    if (VERDICT_RANK[run.verdict] > VERDICT_RANK[verdicts.get(trace) ?? "allow"]) verdicts.set(trace, run.verdict);
  }
  return (trace) => ({
    alarms: [...new Set(alarmed.get(trace)?.map(({ type }) => type))].sort(),
    verdict: verdicts.get(trace) ?? "allow",
  });
}
