import { cut } from "../../core/events/excerpt.js";
import type { Comparison } from "../compare/comparison.js";
import { wordComparison } from "./comparison-wording.js";
import { markdownLine } from "./forensic/markdown-text.js";
import { type Cell, type Paint, paragraph, type Terminal, table } from "./terminal.js";

const MAX_NAME_CHARS = 70;

export function renderComparison(comparison: Comparison, terminal: Terminal): string {
  const { headline, explanation, tables, note } = wordComparison(comparison);
  const { bold, dim, red, green } = terminal.colors;
  const paintOf = (verdict = ""): Paint | undefined =>
    new Map([
      ["worse", red],
      ["better", green],
    ]).get(verdict);
  const cells = (row: string[], index: number): Cell[] =>
    row.map((text, column) => ({
      text: cut(text, MAX_NAME_CHARS),
      right: column > 0 && column < 5,
      paint: index === 0 ? dim : paintOf(row[5]),
    }));
  const opening = `${bold((paintOf(comparison.verdict) ?? String)(headline))}\n${paragraph(terminal, explanation, 0)}`;
  return `${[opening, ...tables.map((rows) => table(rows.map(cells))), dim(note)].join("\n\n")}\n`;
}

/** For a pull request's comment, or a job's summary. */
export function renderComparisonMarkdown(comparison: Comparison): string {
  const { headline, explanation, tables, note } = wordComparison(comparison);
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const written = tables.map(([head = [], ...rows]) =>
    [
      line(head),
      line(head.map((_, column) => (column > 0 && column < 5 ? "---:" : "---"))),
      ...rows.map((row) => line(row.map((text) => markdownLine([text], true)))),
    ].join("\n"),
  );
  return `${[`### Telltale: ${headline}`, markdownLine([explanation]), ...written, note].join("\n\n")}\n`;
}
