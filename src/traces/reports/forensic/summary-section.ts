import type { RunRecord } from "../../../core/engine/timeline.js";
import { formatCost, totalCost } from "../../../core/events/cost.js";
import { counted } from "../../../core/events/excerpt.js";
import { type Finding, isAlarm, type Severity } from "../../../core/events/finding.js";
import { durationOf, formatCount, formatElapsed, unlessZero } from "../quantities.js";
import { type Block, badge, code, fieldsOf, type Inline, joined, muted, type Section, tableOf } from "./document.js";
import { describeFinding, type FindingEntry } from "./finding-entries.js";
import { guardAction, guardSubject, INTERVENTIONS } from "./interventions.js";
import type { ReportedRun } from "./reported-run.js";
import { safeName } from "./trace-text.js";

const SEVERITIES: Severity[] = ["high", "medium", "low"];
const ENDINGS: Record<RunRecord["status"], string> = {
  ok: "ended ok",
  error: "failed",
  stopped: "was stopped",
  cancelled: "was cancelled",
  open: "has no recorded end",
};

/** `notes` say what the report covers. */
export function summarySection(
  runs: readonly ReportedRun[],
  entries: readonly FindingEntry[],
  notes: readonly string[],
): Section {
  const roots = runs.filter(({ parent }) => parent === undefined);
  const only = roots.length === 1 ? roots[0] : undefined;
  const hidesText = runs.some(({ text }) => !text.isCaptured);
  const remarks: Inline[] = [
    ...notes.map((note) => [note]),
    hidesText ? ["Text from the trace is left out, since ", code("capture"), " is ", code("none"), "."] : [],
    notCheckedLine(runs),
  ];
  const exchange = only ? exchangeOf(only) : [];
  return {
    title: "Summary",
    blocks: [
      verdictOn(runs, roots, entries),
      figuresOf(runs, roots),
      ...exchange,
      ...remarks.filter((text) => text.length > 0).map((text): Block => ({ kind: "note", text })),
    ],
  };
}

export function runsSection(runs: readonly ReportedRun[]): Section {
  const varies = (of: (record: RunRecord) => unknown): boolean => new Set(runs.map((run) => of(run.record))).size > 1;
  const hasAgents = varies(({ agent }) => agent);
  const rows = runs.map((run) => {
    const { record } = run;
    const marks = tallyOf(record.findings).map(({ text, severity }) => badge(text, severity));
    return [
      run.link,
      joined([code(safeName(record.run)), hasAgents && muted(safeName(record.agent))]),
      joined([run.parent && muted(`Subagent of ${run.parent.name?.toLowerCase()}:`), requestOf(run, 100)]),
      [run.status],
      [formatCount(record.toolCalls)],
      joined(marks),
    ];
  });
  const table = tableOf(
    [
      { title: "Run" },
      { title: "Id", layout: runs.every(({ record }) => record.run.length <= 20 && !hasAgents) ? undefined : "wrap" },
      { title: "Request", layout: "wide" },
      { title: "Status" },
      { title: "Calls", layout: "number" },
      { title: "Findings" },
    ],
    rows,
  );
  // The subagents of a single run have a table of their own.
  return { title: "Runs", blocks: runs.filter(({ parent }) => parent === undefined).length > 1 ? table : [] };
}

export function requestOf(run: ReportedRun, maxLength: number): Inline {
  return run.text.prose(run.eventsOf("run_start")[0]?.event.input, maxLength);
}

/** Such as "2 high", worst first. */
function tallyOf(findings: readonly Finding[]): { severity: Severity; text: string }[] {
  return SEVERITIES.flatMap((severity) => {
    const { length } = findings.filter((finding) => finding.severity === severity);
    return length > 0 ? [{ severity, text: `${length} ${severity}` }] : [];
  });
}

function verdictOn(
  runs: readonly ReportedRun[],
  roots: readonly ReportedRun[],
  entries: readonly FindingEntry[],
): Block {
  const findings = entries.flatMap((entry) => entry.findings);
  const levels = tallyOf(findings).map(({ text }) => text);
  const tally =
    levels.length === 1
      ? `${levels[0]} ${findings.length === 1 ? "finding" : "findings"}`
      : `${counted(findings.length, "finding")} (${levels.join(", ")})`;
  const found = findings.length === 0 ? "No findings" : tally;
  const statuses = roots.map(({ record }) => record.status);
  const failed = statuses.filter((status) => status === "error" || status === "stopped").length;
  const [status] = statuses;
  const ending =
    statuses.length === 1 && status
      ? `. The run ${ENDINGS[status]}.`
      : ` in ${counted(runs.length, "run")}.${failed > 0 ? ` ${counted(failed, "run")} failed.` : ""}`;
  const [worst] = entries;
  const hasSucceeded = failed === 0 && statuses.includes("ok");
  const lines = [
    worst ? joined([worst.run.name && `${worst.run.name}:`, describeFinding(worst.run, worst.main)]) : [],
    guardLine(runs.filter(({ wouldHave }) => !wouldHave)),
    guardLine(runs.filter(({ wouldHave }) => wouldHave)),
  ];
  const quietTone = failed > 0 ? "high" : hasSucceeded ? "good" : "neutral";
  const tone = worst && (isAlarm(worst.main) || failed === 0) ? worst.main.severity : quietTone;
  return { kind: "verdict", tone, headline: found + ending, lines: lines.filter((line) => line.length > 0) };
}

/** Says where the guard first gave each verdict, in the run with the strongest verdict. */
function guardLine(runs: readonly ReportedRun[]): Inline {
  const strongest = INTERVENTIONS.findLast((action) => runs.some(({ record }) => record.verdict === action));
  const run = runs.find(({ record }) => record.verdict === strongest);
  if (run === undefined) return [];
  const { timeline, callsAfterStop } = run.record;
  const actions = INTERVENTIONS.flatMap((action): Inline[] => {
    const step = timeline.find(({ verdict }) => verdict.action === action)?.step;
    if (step === undefined) return action === strongest ? [[guardAction(action)]] : [];
    return [[`${guardAction(action)} at step `, run.stepLink(step)]];
  });
  const others = runs.filter((each) => each !== run && each.record.verdict !== "allow").length;
  return [
    `${run.name ? `In ${run.name.toLowerCase()}, the` : "The"} ${guardSubject(run.wouldHave)} `,
    ...joined([joined(actions.slice(0, -1), ", "), actions.at(-1)], " and "),
    callsAfterStop ? `, saving ${counted(callsAfterStop, "call")}.` : ".",
    others > 0 ? ` It ${run.wouldHave ? "would have" : "also"} stepped in on ${counted(others, "other run")}.` : "",
  ];
}

function figuresOf(runs: readonly ReportedRun[], roots: readonly ReportedRun[]): Block {
  const total = (of: (record: RunRecord) => number, among = runs): number =>
    among.reduce((sum, { record }) => sum + of(record), 0);
  const cost = totalCost(runs.map(({ record }) => record));
  const values = {
    Runs: runs.length > 1 ? formatCount(runs.length) : "",
    Steps: formatCount(total(({ timeline, omittedEvents }) => timeline.length + omittedEvents)),
    "Tool calls": formatCount(total(({ toolCalls }) => toolCalls)),
    "Failed calls": formatCount(total(({ failedToolCalls }) => failedToolCalls)),
    // A subagent's time is part of its parent's.
    Duration: unlessZero(total(durationOf, roots), formatElapsed),
    Tokens: unlessZero(total(({ tokens }) => tokens)),
    Cost: cost.costUsd === undefined && total(({ tokens }) => tokens) === 0 ? "" : formatCost(cost),
  };
  const figures = Object.entries(values).flatMap(([label, value]) => (value ? [{ label, value }] : []));
  return { kind: "figures", figures };
}

function exchangeOf(run: ReportedRun): Block[] {
  const end = run.eventsOf("run_end")[0]?.event;
  const fields = fieldsOf({
    Request: requestOf(run, 300),
    Reply: run.text.prose(end?.reply, 300),
    Error: run.text.data(end?.error, 500),
  });
  return fields.length === 0 ? [] : [{ kind: "fields", fields }];
}

/** Lists the detectors that lacked their data, so that their silence is not taken for health. */
function notCheckedLine(runs: readonly ReportedRun[]): Inline {
  const reasons = new Map<string, { types: Set<string>; runs: Set<ReportedRun> }>();
  for (const run of runs) {
    for (const { type, reason } of run.record.notChecked) {
      const known = reasons.get(reason) ?? { types: new Set(), runs: new Set() };
      reasons.set(reason, { types: known.types.add(type), runs: known.runs.add(run) });
    }
  }
  const parts = [...reasons].map(([reason, { types, runs: lacking }]) => {
    const extent = lacking.size < runs.length ? ` in ${counted(lacking.size, "run")}` : "";
    return `${[...types].join(", ")}${extent} (${reason})`;
  });
  if (runs.some(({ record }) => record.rules.detectors.size === 0)) parts.unshift("anything (every detector is off)");
  return parts.length === 0 ? [] : [`Not checked: ${parts.join("; ")}.`];
}
