import { type Finding, SEVERITY_RANK } from "../../core/events/finding.js";

/** Findings about the same calls, which people read as one. */
export interface FindingGroup<Member extends Finding> {
  /** The most severe finding, and among equals the one with the most steps. */
  main: Member;
  related: Member[];
}

/** Groups the findings of one run that share a step. */
export function groupFindings<Member extends Finding>(findings: readonly Member[]): FindingGroup<Member>[] {
  const groups: (FindingGroup<Member> & { steps: Set<number> })[] = [];
  const byWeight = findings.toSorted(
    (one, other) =>
      SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity] || other.steps.length - one.steps.length,
  );
  for (const finding of byWeight) {
    const group = groups.find(({ steps }) => finding.steps.some((step) => steps.has(step)));
    if (group === undefined) groups.push({ main: finding, related: [], steps: new Set(finding.steps) });
    group?.related.push(finding);
    for (const step of finding.steps) group?.steps.add(step);
  }
  return groups.map(({ main, related }) => ({ main, related }));
}

/** "step 4", or "steps 2, 4, 6", with the middle of a long list left out. */
export function describeSteps(steps: readonly number[]): string {
  const shown = steps.length > 6 ? [...steps.slice(0, 4), "…", steps.at(-1)] : steps;
  return `${steps.length === 1 ? "step" : "steps"} ${shown.join(", ")}`;
}
