import { isCounted, isFailed } from "../../core/detectors/signal.js";
import type { RunReading } from "../../core/engine/runs/run-state.js";
import { isAlarm } from "../../core/events/finding.js";
import { isInSlice, type SliceFilter } from "../../core/events/slice-filter.js";
import { Families, groupBy, runKey } from "../backtest/families.js";
import type { Traces } from "../backtest/traces.js";
import type { ScannedRun, ScanResult } from "../scan/result.js";
import type { Observed } from "../scan/scanner.js";
import { type ComparedRun, usageOfFamily } from "./compared-run.js";

/** Watches a scan, and sums up each of its runs, with the subagents, for a comparison. */
export class ScannedRuns {
  private readonly seen = new Map<ScannedRun, Pick<RunReading, "coverage" | "tools">>();

  readonly observe = ({ outcome: { run }, digest }: Observed): void => {
    if (digest && run) this.seen.set(digest.row, { coverage: run.coverage, tools: run.tools });
  };

  /** A run that the filter chooses brings all its subagents, whatever their slices. */
  summaries({ runs, findings, incidents }: ScanResult, labelled?: Traces, filter: SliceFilter = {}): ComparedRun[] {
    const families = new Families(runs);
    const titles = new Map<string | undefined, string>(incidents.map(({ id, title }) => [id, title]));
    const alarms = groupBy(findings.filter(isAlarm), runKey);
    const chosen = [...groupBy(runs, (run) => families.rootOf(run))].filter(([root]) => isInSlice(root, filter));
    return chosen.map(([root, family]) => {
      const trace = labelled?.of(root);
      const outcome = trace?.outcome ?? "unknown";
      // The runs of a file that is labelled as a whole share its one outcome.
      const group =
        outcome !== "unknown" && trace?.run === undefined
          ? root.source
          : root.session && `${root.agent}\n${root.session}`;
      return {
        group,
        succeeded: outcome === "unknown" ? undefined : outcome === "success",
        score: root.score,
        failed: isCounted(root) ? isFailed(root) : undefined,
        unfinished: root.status === "open",
        seconds: secondsOf(root),
        ...usageOfFamily(family.map((run) => ({ ...run, ...this.seen.get(run) }))),
        alarms: family
          .flatMap((run) => alarms.get(runKey(run)) ?? [])
          .map(({ type, incident }) => ({ type, incident: titles.get(incident) })),
      };
    });
  }
}

function secondsOf({ startedAt, endedAt }: ScannedRun): number | undefined {
  return startedAt && endedAt ? (Date.parse(endedAt) - Date.parse(startedAt)) / 1000 : undefined;
}
