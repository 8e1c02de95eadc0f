import { detectorById } from "../../core/detectors/built-in.js";
import { formatDuration } from "../../core/events/duration.js";
import { counted, cut } from "../../core/events/excerpt.js";
import { isAlarm, SEVERITY_RANK } from "../../core/events/finding.js";
import type { ScannedFinding, ScanResult } from "../scan/result.js";
import { describePlace, describeStops, renderEntries, shownVerdict } from "./scan-entries.js";
import { renderTotals, renderWorthFixing } from "./scan-totals.js";
import { bandPaint, type Cell, paragraph, severityPaint, type Terminal, table } from "./terminal.js";

interface TextOptions {
  /** Show low findings too. */
  all: boolean;
  /** List every finding, instead of one entry for each incident. */
  findings?: boolean;
  /** Show every agent's scores and gauges, not only the worst that are unhealthy. */
  scores: boolean;
}

const MAX_UNHEALTHY_AGENTS = 5;

/** A scan for people: the incidents, worst first, and then a summary, the totals and what is most worth fixing. */
export function renderScan(result: ScanResult, options: TextOptions, terminal: Terminal): string {
  const shown = options.all ? result.findings : result.findings.filter(isAlarm);
  const blocks = [
    ...renderEntries({ ...result, findings: shown }, !options.findings, terminal),
    renderSkipped(result, terminal),
    renderDiagnostics(result, terminal),
    renderTypes(shown, terminal),
    renderScores(result, options.scores, terminal),
    renderSummary(result, result.findings.length - shown.length, terminal),
    renderTotals(result, terminal),
    renderWorthFixing(result, terminal),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

export function renderDiagnostics(
  { problems, warnings }: Pick<ScanResult, "problems" | "warnings">,
  terminal: Terminal,
): string {
  const { red, yellow, cyan } = terminal.colors;
  const unwrapped = { ...terminal, width: undefined };
  return [
    ...warnings.map(
      (each) => `${cyan(describePlace(each))}  ${yellow("warning")}  ${paragraph(unwrapped, each.message, 0)}`,
    ),
    ...problems.map(
      (each) => `${cyan(describePlace(each))}  ${red("problem")}  ${paragraph(unwrapped, each.message, 0)}`,
    ),
  ].join("\n");
}

function renderSkipped({ files }: ScanResult, terminal: Terminal): string {
  const { cyan, dim } = terminal.colors;
  const unwrapped = { ...terminal, width: undefined };
  return (files.skippedFiles ?? [])
    .map((each) => `${cyan(describePlace(each))}  ${dim("skipped")}  ${paragraph(unwrapped, each.message, 0)}`)
    .join("\n");
}

function renderTypes(findings: readonly ScannedFinding[], terminal: Terminal): string {
  const rows = new Map<string, { finding: ScannedFinding; count: number }>();
  for (const finding of findings) {
    const key = `${finding.severity} ${finding.type}`;
    rows.set(key, { finding, count: (rows.get(key)?.count ?? 0) + 1 });
  }
  if (findings.length < 3) return "";
  const sorted = [...rows.values()].sort(
    (one, other) =>
      SEVERITY_RANK[other.finding.severity] - SEVERITY_RANK[one.finding.severity] || other.count - one.count,
  );
  const room = (terminal.width ?? 200) - 22 - Math.max(...sorted.map(({ finding }) => finding.type.length));
  const lines = sorted.map(({ finding: { type, severity }, count }): Cell[] => [
    count,
    { text: severity, paint: severityPaint(terminal, severity) },
    type,
    { text: cut(detectorById(type)?.summary ?? "", Math.max(room, 10)), paint: terminal.colors.dim },
  ]);
  return `${terminal.colors.bold("Findings")}\n${table(lines)}`;
}

function renderScores({ scorecards }: ScanResult, showAll: boolean, terminal: Terminal): string {
  const { bold, dim } = terminal.colors;
  const unhealthy = scorecards.filter(({ status }) => status !== "healthy");
  const shown = showAll ? scorecards : unhealthy.slice(0, MAX_UNHEALTHY_AGENTS);
  if (shown.length === 0) return "";
  const score = (value: number): Cell => ({ text: value.toFixed(2), right: true });
  const figures = ["score", "reliability", "efficiency", "memory", "tool errors", "red streak", "last green", "bursts"];
  const head = ["agent", "status", ...(showAll ? figures : figures.slice(0, 5)), "warnings"];
  const rows = shown.map(({ agentId, status, scores, warnings, progress }): Cell[] => [
    cut(agentId, 40),
    { text: status, paint: bandPaint(terminal, status) },
    ...[scores.composite, scores.reliability, scores.efficiency, scores.memoryHygiene].map(score),
    { text: `${Math.round(progress.toolErrorRate * 100)}%`, right: true },
    ...(showAll
      ? [
          progress.testFailureStreak,
          { text: progress.everGreen ? `${formatDuration(progress.secondsSinceLastGreen)} ago` : "never", right: true },
          Object.values(progress.toolRepetitions).reduce((sum, bursts) => sum + bursts, 0),
        ]
      : []),
    [...new Set(warnings.map(({ name, kind }) => (kind === "score" ? `low ${name}` : name)))].join(", "),
  ]);
  const title = showAll ? "Scores" : `Unhealthy agents: ${unhealthy.length} of ${scorecards.length}`;
  const more = showAll ? "" : dim(" (--scores shows every agent)");
  return `${bold(title)}${more}\n${table([head.map((text) => ({ text, paint: dim, right: figures.includes(text) })), ...rows])}`;
}

function renderSummary(result: ScanResult, hidden: number, terminal: Terminal): string {
  const { bold, dim, red, green, yellow } = terminal.colors;
  const { runs, files, stats, problems } = result;
  const alarms = result.findings.filter(isAlarm);
  const alarmedRuns = new Set(alarms.flatMap(({ source, agent, run }) => (run ? [`${source}\0${agent}\0${run}`] : [])));
  const read = `${counted(runs.length, "run")} in ${counted(files.read, "file")}`;
  const levels = (["high", "medium"] as const).filter((level) => stats.bySeverity[level] > 0);
  const bySeverity = levels.map((level) => `${stats.bySeverity[level]} ${level}`).join(", ");
  const stops = describeStops(runs.map(shownVerdict));
  const notes = [
    stops && `The guard ${stops}.`,
    hidden > 0 && `${counted(hidden, "low finding")} hidden (--all).`,
    files.skipped > 0 &&
      `Skipped ${counted(files.skipped, "file that is no trace", "files that are no traces")} (--skipped).`,
    alarms.length > 0 && `More on a rule: telltale explain ${alarms[0]?.type}`,
  ].filter(Boolean);
  const quiet =
    problems.length > 0 ? yellow(`No alarms in the ${read} that could be read.`) : green(`No alarms in ${read}.`);
  const loud = red(`${counted(alarms.length, "alarm")} (${bySeverity}) on ${alarmedRuns.size} of ${read}.`);
  return [
    result.notChecked.length > 0 && paragraph(terminal, `Not checked: ${describeNotChecked(result)}.`, 0, dim),
    (runs.length > 0 || alarms.length > 0) && bold(alarms.length > 0 ? loud : quiet),
    problems.length > 0 && bold(red(`${counted(problems.length, "problem")} with the input, listed above.`)),
    notes.length > 0 && paragraph(terminal, notes.join(" "), 0, dim),
  ]
    .filter(Boolean)
    .join("\n");
}

function describeNotChecked({ notChecked, runs }: ScanResult): string {
  const byReason = new Map<string, { types: string[]; runs: number }>();
  for (const entry of notChecked) {
    const known = byReason.get(entry.reason) ?? { types: [], runs: 0 };
    byReason.set(entry.reason, { types: [...known.types, entry.type], runs: Math.max(known.runs, entry.runs) });
  }
  return [...byReason]
    .map(([reason, { types, runs: count }]) => {
      const extent = count < runs.length ? ` in ${counted(count, "run")}` : "";
      return `${types.join(", ")}${extent} (${reason})`;
    })
    .join("; ");
}
