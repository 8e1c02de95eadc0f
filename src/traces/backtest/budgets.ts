import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import { counted } from "../../core/events/excerpt.js";
import type { Measure, ScannedRun } from "../scan/result.js";
import { type Advice, valueInForce } from "./config-changes.js";
import { groupBy } from "./families.js";
import { totalUsage } from "./tally.js";
import type { Traces } from "./traces.js";

/** Usage has a long tail, and a budget stops the run, so the largest run seen is no safe limit. */
const HEADROOM = 2;

const BUDGETS: { key: string; measure: Measure }[] = [
  { key: "budget.maxToolCallsPerRun", measure: "toolCalls" },
  { key: "budget.maxTokensPerRun", measure: "tokens" },
  { key: "budget.maxCostPerRun", measure: "costUsd" },
];

/** Adds the headroom, and rounds up to two significant digits. */
export function withHeadroom(used: number): number {
  const unit = 10 ** (Math.floor(Math.log10(used * HEADROOM)) - 1);
  return Number((Math.ceil((used * HEADROOM) / unit - 1e-9) * unit).toPrecision(2));
}

export function formatUsage(measure: Measure, amount: number): string {
  if (measure !== "costUsd") return counted(amount, measure === "tokens" ? "token" : "tool call");
  return `$${amount > 0 && amount < 0.01 ? amount.toPrecision(2) : amount.toFixed(2)}`;
}

/** A budget for each measure that the good runs record and the config does not limit yet. */
export function suggestBudgets(traces: Traces, config: CheckedConfig): { advice: Advice[]; notes: string[] } {
  const { health, detectors } = settingsFor(config);
  if (!health.enabled || detectors.budget_exceeded?.enabled === false) {
    return { advice: [], notes: ["No budgets are suggested, since the config switches budget_exceeded off."] };
  }
  // Siblings share a budget even if their parent's run was not read.
  const familyOf = (run: ScannedRun): unknown => {
    const root = traces.families.rootOf(run);
    return root.parent === undefined ? root : JSON.stringify([root.source, root.parent]);
  };
  const families = [
    ...groupBy(
      traces.all.flatMap((trace) => trace.runs),
      familyOf,
    ).values(),
  ];
  const spent = families.filter((runs) => runs.some((run) => traces.of(run)?.outcome === "success")).map(totalUsage);
  const advice: Advice[] = [];
  const notes: string[] = [];
  for (const { key, measure } of BUDGETS.filter((budget) => valueInForce(config, budget.key) === undefined)) {
    const amounts = spent
      .map((usage) => usage[measure] ?? 0)
      .filter((amount) => amount > 0)
      .sort((one, other) => one - other);
    const most = amounts.at(-1);
    if (most === undefined) {
      notes.push(`No ${key} is suggested, since the good runs record none.`);
      continue;
    }
    const median = formatUsage(measure, amounts[Math.floor((amounts.length - 1) / 2)] ?? 0);
    const reason =
      `Twice the most that a good run used with its children, rounded up: ${formatUsage(measure, most)}. ` +
      `The median is ${median}, over ${counted(amounts.length, "run")}. The guard stops a run that goes over.`;
    advice.push({ key, value: withHeadroom(most), reason });
  }
  return { advice, notes };
}
