import { formatCost } from "../../../core/events/cost.js";
import { formatCount, formatElapsed, unlessZero } from "../quantities.js";
import { type Column, code, type Inline, muted, type Section, tableOf } from "./document.js";
import type { ReportedRun } from "./reported-run.js";
import { safeName } from "./trace-text.js";

export function usageSection(runs: readonly ReportedRun[]): Section {
  const tools = summed(runs.map(({ record }) => record.usage.tools)).sort(
    ([, one], [, other]) => other.calls - one.calls,
  );
  const models = summed(runs.map(({ record }) => record.usage.models)).filter(
    ([name, use]) => name !== "" || use.inputTokens + use.outputTokens > 0 || use.costUsd !== undefined,
  );
  const toolRows = tools.map(([name, use]) =>
    row(name, [
      formatCount(use.calls),
      formatCount(use.failed),
      formatCount(use.repeated),
      unlessZero(use.blocked),
      unlessZero(use.milliseconds, formatElapsed),
    ]),
  );
  const modelRows = models.map(([name, use]) =>
    row(name, [formatCount(use.responses), unlessZero(use.inputTokens), unlessZero(use.outputTokens), formatCost(use)]),
  );
  return {
    title: "Tool and Token Use",
    blocks: [
      ...tableOf(columns("Tool", ["Calls", "Failed", "Repeats", "Not run", "Time"]), toolRows),
      ...tableOf(columns("Model", ["Responses", "Input tokens", "Output tokens", "Cost"]), modelRows),
    ],
  };
}

function columns(name: string, figures: string[]): Column[] {
  return [{ title: name, layout: "wide" }, ...figures.map((title): Column => ({ title, layout: "number" }))];
}

function row(name: string, figures: string[]): Inline[] {
  return [[name === "" ? muted("not named") : code(safeName(name))], ...figures.map((figure) => [figure])];
}

/** Adds up the numbers of each name. A flag holds if it does in any tally. */
function summed<Use extends object>(tallies: readonly ReadonlyMap<string, Use>[]): [string, Use][] {
  const totals = new Map<string, Use>();
  for (const [name, use] of tallies.flatMap((tally) => [...tally])) {
    const total = totals.get(name);
    const sums = Object.entries(use).map(([key, value]) => [
      key,
      typeof value === "number" ? value + Number(total?.[key as keyof Use] ?? 0) : value,
    ]);
    totals.set(name, { ...total, ...Object.fromEntries(sums) });
  }
  return [...totals];
}
