import { formatCost } from "../../core/events/cost.js";
import { counted } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import { describeWaste } from "../../core/events/waste.js";
import type { FrequentFailure, ScanResult } from "../scan/result.js";
import { formatCount } from "./quantities.js";
import { describePlace } from "./scan-entries.js";
import { labelled, paragraph, type Terminal } from "./terminal.js";

/** What the runs used and the alarms wasted. */
export function renderTotals({ runs, totals }: ScanResult, terminal: Terminal): string {
  if (runs.length === 0) return "";
  const { toolCalls, failedToolCalls, tokens, runsWithoutTokens, costUsd, costIsEstimate } = totals;
  const unrecorded = runsWithoutTokens > 0 ? ` (unknown for ${counted(runsWithoutTokens, "run")})` : "";
  const used = [
    `${counted(toolCalls, "call")}${failedToolCalls > 0 ? ` (${formatCount(failedToolCalls)} failed)` : ""}`,
    tokens === undefined ? "tokens unknown" : counted(tokens, "token") + unrecorded,
    costUsd === undefined ? "cost unknown" : formatCost(totals),
  ];
  const wasted = describeWaste(totals.waste);
  const { bold, dim } = terminal.colors;
  return [
    bold("Totals"),
    labelled(terminal, "used", used.join(", ")),
    wasted && labelled(terminal, "wasted", `${wasted}, in the alarms above`),
    costIsEstimate && labelled(terminal, "prices", "Costs are estimates from tokens and prices, and no bill.", dim),
  ]
    .filter(Boolean)
    .join("\n");
}

export function renderWorthFixing({ worthFixing }: ScanResult, terminal: Terminal): string {
  if (worthFixing.length === 0) return "";
  const entries = worthFixing.map((failure, index) => renderFailure(failure, index + 1, terminal));
  return [terminal.colors.bold("Most worth fixing"), ...entries].join("\n");
}

function renderFailure(failure: FrequentFailure, rank: number, terminal: Terminal): string {
  const { name, error, callsWithError, sessions, spent, example } = failure;
  const { bold, dim } = terminal.colors;
  const line = (label: string, text: string): string => paragraph(terminal, text, 5, undefined, label.padEnd(8));
  const share = callsWithError < spent.calls ? ` (${formatCount(callsWithError)} of them)` : "";
  return [
    `  ${rank}. ${bold(printable(name))} failed ${counted(spent.calls, "time")} in ${counted(sessions, "session")}`,
    error && line("with", error + share),
    line("took", describeWaste(spent)),
    paragraph(terminal, describePlace(example), 5, dim, "example "),
  ]
    .filter(Boolean)
    .join("\n");
}
