import { detectorById } from "../../core/detectors/built-in.js";
import { counted, cut } from "../../core/events/excerpt.js";
import { SEVERITY_RANK, VERDICT_RANK, type VerdictAction } from "../../core/events/finding.js";
import { printable } from "../../core/events/printable.js";
import { groupBy, runKey } from "../backtest/families.js";
import type { Place } from "../readers/format.js";
import type { ScannedFinding, ScannedRun } from "../scan/result.js";
import { describeSteps, type FindingGroup, groupFindings } from "./finding-groups.js";
import { paragraph, severityPaint, type Terminal } from "./terminal.js";

interface Entry extends FindingGroup<ScannedFinding> {
  verdict: VerdictAction;
  /** For a rule that spans runs, the agent's other runs on which it held. */
  otherRuns: number;
}

const INDENT = 2;
const GUARD_WOULD: Record<VerdictAction, string | undefined> = {
  allow: undefined,
  nudge: "the guard would have nudged",
  block: "the guard would have blocked a call",
  stop: "the guard would have stopped the run",
};

export function describePlace({ source, line, path }: { source: string } & Place): string {
  return printable(`${source}${line === undefined ? "" : `:${line}`}${path === undefined ? "" : ` ${path}`}`);
}

/** One block of text for each episode, worst first. A detector's advice is given once. */
export function renderEntries(
  findings: readonly ScannedFinding[],
  runs: readonly ScannedRun[],
  terminal: Terminal,
): string[] {
  const advised = new Set<string>();
  return entriesOf(findings, runs).map((entry) => {
    const needsAdvice = !advised.has(entry.main.type);
    advised.add(entry.main.type);
    return renderEntry(entry, needsAdvice, terminal);
  });
}

function entriesOf(findings: readonly ScannedFinding[], runs: readonly ScannedRun[]): Entry[] {
  const verdicts = new Map(runs.map((run) => [runKey(run), run.verdict]));
  const ofOneRun: ScannedFinding[] = [];
  const spanning = new Map<string, Entry>();
  for (const finding of findings) {
    if (detectorById(finding.type)?.on === undefined) {
      const key = `${finding.type} ${finding.agent}`;
      const earlier = spanning.get(key);
      const main = earlier && earlier.main.count >= finding.count ? earlier.main : finding;
      spanning.set(key, { main, related: [], verdict: "allow", otherRuns: (earlier?.otherRuns ?? -1) + 1 });
    } else {
      ofOneRun.push(finding);
    }
  }
  const withinRuns = [...groupBy(ofOneRun, runKey)].flatMap(([key, ofRun]) =>
    groupFindings(ofRun).map((group) => ({ ...group, verdict: verdicts.get(key) ?? "allow", otherRuns: 0 })),
  );
  return [...spanning.values(), ...withinRuns].sort(
    (one, other) =>
      SEVERITY_RANK[other.main.severity] - SEVERITY_RANK[one.main.severity] ||
      VERDICT_RANK[other.verdict] - VERDICT_RANK[one.verdict] ||
      other.main.count - one.main.count,
  );
}

function renderEntry({ main, related, verdict, otherRuns }: Entry, needsAdvice: boolean, terminal: Terminal): string {
  const { bold, dim, cyan } = terminal.colors;
  const types = [...new Set([main, ...related].map(({ type }) => type))];
  const context = [
    `agent ${main.agent}`,
    main.run !== undefined && `run ${main.run}`,
    main.steps.length > 0 && describeSteps(main.steps),
    otherRuns > 0 && `also on ${counted(otherRuns, "other run")}`,
    GUARD_WOULD[verdict],
  ];
  const evidence = evidenceLine(main, related);
  const advice = needsAdvice && detectorById(main.type)?.advice;
  return [
    `${cyan(describePlace(main))}  ${severityPaint(terminal, main.severity)(bold(main.severity))}  ${bold(types.join(", "))}`,
    paragraph(terminal, main.description, INDENT),
    evidence && paragraph(terminal, evidence, INDENT, undefined, "evidence  "),
    paragraph(terminal, context.filter(Boolean).join(" · "), INDENT, dim, "where     "),
    advice && paragraph(terminal, advice, INDENT, terminal.colors.green, "advice    "),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The evidence that the description has not given already. */
function evidenceLine({ evidence, description }: ScannedFinding, related: readonly ScannedFinding[]): string {
  const error = related.map((finding) => finding.evidence.error).find(Boolean);
  return Object.entries(error && !evidence.error ? { ...evidence, error } : evidence)
    .filter(([, value]) => ![value].flat().every((item) => appearsIn(description, item)))
    .map(([name, value]) => `${name}: ${cut(typeof value === "string" ? value : JSON.stringify(value), 160)}`)
    .join(" · ");
}

function appearsIn(description: string, value: unknown): boolean {
  if (typeof value === "number") return description.split(/[^\d.]+|\.(?!\d)/).includes(String(value));
  return value === "{}" || value === false || description.includes(String(value));
}
