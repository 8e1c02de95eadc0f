import { markdownTable } from "../pages.js";
import { holds, type Quantity, type Row, ratioOf } from "./measure.js";

export interface Results {
  rows: Row[];
  /** The benchmarks that could not run, and why. */
  skipped: { name: string; reason: string }[];
}

const HEADER = ["What", "Against", "Measured", "Baseline", "Ratio", "Target", "Holds"];
const FIGURE = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function speedTable({ rows, skipped }: Results): string {
  const notes = skipped.map(({ name, reason }) => `Not measured: \`${name}\`. ${reason}`);
  return [markdownTable([HEADER, ...rows.map(cellsOf)], 2), ...notes].join("\n\n");
}

function cellsOf(row: Row): string[] {
  const { what, measured, baseline, target } = row;
  const verdict = target === undefined ? ["", ""] : [`≤ ${target}`, holds(row) ? "yes" : "**no**"];
  return [what, baseline.what, amount(measured), amount(baseline), ratioOf(row).toFixed(2), ...verdict];
}

function amount({ value, unit }: Quantity): string {
  return `${FIGURE.format(value)} ${unit}`;
}
