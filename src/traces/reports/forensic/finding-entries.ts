import type { Detector } from "../../../core/detectors/detector.js";
import { type Finding, SEVERITY_RANK } from "../../../core/events/finding.js";
import { groupFindings } from "../finding-groups.js";
import type { Inline } from "./document.js";
import type { ReportedRun } from "./reported-run.js";
import { sentence } from "./trace-text.js";

/** Findings about the same calls, which a report shows as one. */
export interface FindingEntry {
  run: ReportedRun;
  number: number;
  anchor: string;
  main: Finding;
  /** The main one first. */
  findings: Finding[];
}

/** Worst first, and then in the order of the runs and their steps. */
export function findingEntries(runs: readonly ReportedRun[]): FindingEntry[] {
  return runs
    .flatMap((run) => {
      // A rule that spans runs is about the agent, even where it shares a step with another.
      const spansRuns = (finding: Finding): boolean => detectorOf(run, finding)?.on === undefined;
      const { findings } = run.record;
      const groups = [
        ...groupFindings(findings.filter((finding) => !spansRuns(finding))).sort(
          (one, other) => (one.main.step ?? 0) - (other.main.step ?? 0),
        ),
        ...findings.filter(spansRuns).map((main) => ({ main, related: [] })),
      ];
      return groups.map(({ main, related }) => ({ run, main, findings: [main, ...related] }));
    })
    .sort((one, other) => SEVERITY_RANK[other.main.severity] - SEVERITY_RANK[one.main.severity])
    .map((entry, index) => ({ ...entry, number: index + 1, anchor: `finding-${index + 1}` }));
}

export function detectorOf({ record }: ReportedRun, { type }: Finding): Detector | undefined {
  return record.rules.detectors.get(type)?.detector;
}

/** A finding's own description quotes the trace, so without capture the detector's summary stands in for it. */
export function describeFinding(run: ReportedRun, finding: Finding): Inline {
  return sentence(run.text.isCaptured ? finding.description : `${detectorOf(run, finding)?.summary ?? finding.type}.`);
}

export function typesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.map(({ type }) => type))];
}
