import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import { formatDuration } from "../../core/events/duration.js";
import { counted, cut } from "../../core/events/excerpt.js";
import type { AgentProgress, ProcessInfo } from "../../guard/client/api.js";
import type { IncidentInfo } from "../../guard/client/incident-api.js";
import { formatCount } from "../../traces/reports/quantities.js";
import { bandPaint, type Cell, paragraph, type Terminal, table } from "../../traces/reports/terminal.js";
import { shortId } from "../incidents/short-id.js";

export interface AgentStatus {
  process: ProcessInfo;
  scorecard: Scorecard;
  unresolvedIncidents: number;
}

interface AgentDetail extends Omit<AgentStatus, "unresolvedIncidents"> {
  progress: AgentProgress;
  /** Those that are unresolved. */
  incidents: IncidentInfo[];
}

const SCORES = ["score", "reliability", "efficiency", "memory"];

export function renderFleet(agents: readonly AgentStatus[], now: number, terminal: Terminal): string {
  if (agents.length === 0) return "The server has no agents yet. Send it events, or load traces with telltale import.";
  const { dim, bold } = terminal.colors;
  const figures = [...SCORES, "incidents"];
  const head = ["agent", "state", "status", ...figures, "last seen", "warnings"];
  const rows = agents.map(({ process, scorecard, unresolvedIncidents }): Cell[] => [
    process.name,
    stateCell(process, terminal),
    { text: scorecard.status, paint: bandPaint(terminal, scorecard.status) },
    ...scoresOf(scorecard).map((text) => ({ text, right: true })),
    unresolvedIncidents,
    ago(process.last_seen_at, now),
    [...new Set(scorecard.warnings.map(({ name, kind }) => (kind === "score" ? `low ${name}` : name)))].join(", "),
  ]);
  const count = (word: string, holds: (agent: AgentStatus) => boolean): string[] => {
    const { length } = agents.filter(holds);
    return length === 0 ? [] : [`${length} ${word}`];
  };
  const tally = [
    ...["critical", "degraded", "healthy"].flatMap((band) => count(band, ({ scorecard }) => scorecard.status === band)),
    ...count("suspended", ({ process }) => process.state === "suspended"),
    ...count("with unresolved incidents", ({ unresolvedIncidents }) => unresolvedIncidents > 0),
  ];
  const titles = head.map((text) => ({ text, paint: dim, right: figures.includes(text) }));
  return `${table([titles, ...rows], 0)}\n\n${bold(`${counted(agents.length, "agent")}: ${tally.join(", ")}.`)}`;
}

export function renderAgent(
  { process, scorecard, progress, incidents }: AgentDetail,
  now: number,
  terminal: Terminal,
): string {
  const { bold, dim, yellow } = terminal.colors;
  const { signals, status, warnings } = scorecard;
  const section = (title: string, rows: Record<string, Cell | undefined>): string => {
    const lines = Object.entries(rows).flatMap(([text, cell]) =>
      cell ? [[{ text: text.padEnd(20), paint: dim }, cell]] : [],
    );
    return `${paragraph(terminal, title, 0, bold)}\n${table(lines)}`;
  };
  const measured = (value: number | null, format: (value: number) => string): Cell =>
    value === null ? { text: "unmeasured", paint: dim } : format(value);
  const budget = signals.tokenBudget === null ? "" : ` of ${whole(signals.tokenBudget)}`;
  const bursts = Object.entries(progress.toolRepetitions).sort(([, one], [, other]) => other - one);
  const scores = scoresOf(scorecard);
  return [
    section(process.name, {
      state: stateCell(process, terminal),
      reason: process.failed_reason ?? process.suspended_reason,
      status: { text: status + (scorecard.needsReview ? ", needs review" : ""), paint: bandPaint(terminal, status) },
      "last seen": ago(process.last_seen_at, now),
      // Only live runs are counted.
      runs: process.last_seen_at && `${whole(process.invocation_count)} ended, ${whole(process.open_runs)} open`,
      anomalies: `${process.open_anomalies} open, ${process.health_anomalies} since the list was cleared`,
    }),
    process.state === "suspended" && process.pause_warning && paragraph(terminal, process.pause_warning, 2, yellow),
    incidents.length > 0 &&
      `${bold("Incidents")}\n${table(incidents.map(({ id, state, severity, title }) => [shortId(id), state, severity, title]))}`,
    section("Scores", Object.fromEntries(SCORES.map((name, index) => [name, scores[index]]))),
    section(`Signals, over ${counted(signals.runs, "run")}`, {
      "crash rate": measured(signals.crashRate, percent),
      downtime: measured(signals.downtimeRatio, percent),
      "failures in a row": whole(signals.consecutiveFailures),
      "token spend": measured(signals.tokenSpend, (spend) => whole(spend) + budget),
      "tool call ratio": measured(signals.toolCallRatio, (ratio) => ratio.toFixed(2)),
      "stale memory": measured(signals.stalenessRatio, percent),
      contradictions: measured(signals.contradictionRate, percent),
    }),
    section("Progress", {
      "tool errors": percent(progress.toolErrorRate),
      "red test streak": whole(progress.testFailureStreak),
      "last green check": progress.everGreen ? `${formatDuration(progress.secondsSinceLastGreen)} ago` : "never",
      "bursts of one call": cut(bursts.map(([tool, count]) => `${tool} ${count}`).join(", "), 200) || "none",
    }),
    warnings.length > 0 &&
      [
        bold("Warnings"),
        ...warnings.map(({ name, message }) => paragraph(terminal, `${name}: ${message}`, 2, yellow)),
      ].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function ago(time: string | undefined, now: number): string {
  if (time === undefined) return "never";
  return `${formatDuration(Math.max(0, Math.round((now - Date.parse(time)) / 1000)))} ago`;
}

function stateCell({ state, pause_warning }: ProcessInfo, { colors }: Terminal): Cell {
  const text = state === "suspended" && pause_warning ? "suspended (not obeyed)" : state;
  return { text, paint: state === "failed" ? colors.red : state === "suspended" ? colors.yellow : undefined };
}

function scoresOf({ scores }: Scorecard): string[] {
  return [scores.composite, scores.reliability, scores.efficiency, scores.memoryHygiene].map((score) =>
    score.toFixed(2),
  );
}

function percent(share: number): string {
  return `${Math.round(share * 1000) / 10}%`;
}

function whole(count: number): string {
  return formatCount(Math.round(count));
}
