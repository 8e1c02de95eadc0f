import pc from "picocolors";
import type { HealthBand } from "../../core/engine/agent/scorecard.js";
import type { Severity } from "../../core/events/finding.js";
import { printable } from "../../core/events/printable.js";
import { formatCount } from "./quantities.js";

export type Paint = (text: string) => string;

/** How text is laid out for one stream. */
export interface Terminal {
  colors: ReturnType<typeof pc.createColors>;
  /** Absent when the stream is no terminal: lines are then not wrapped. */
  width?: number;
}

export function createTerminal(hasColor: boolean, width?: number): Terminal {
  return { colors: pc.createColors(hasColor), width: width ? Math.min(Math.max(width, 40), 120) : undefined };
}

export function severityPaint({ colors }: Terminal, severity: Severity): Paint {
  return { high: colors.red, medium: colors.yellow, low: colors.blue }[severity];
}

export function bandPaint({ colors }: Terminal, band: HealthBand): Paint {
  return { healthy: colors.green, degraded: colors.yellow, critical: colors.red }[band];
}

/** Makes text printable, then indents and wraps it. `label` is put before the first line. */
export function paragraph(terminal: Terminal, text: string, indent: number, paint?: Paint, label = ""): string {
  const room = (terminal.width ?? Number.POSITIVE_INFINITY) - indent - label.length;
  const lines = [""];
  for (const word of printable(text).split(" ")) {
    const last = lines.at(-1) ?? "";
    if (last !== "" && last.length + 1 + word.length > room) lines.push(word);
    else lines[lines.length - 1] = last === "" ? word : `${last} ${word}`;
  }
  return lines
    .map((line, index) => {
      const lead = index === 0 && label ? terminal.colors.dim(label) : " ".repeat(label.length);
      return `${" ".repeat(indent)}${lead}${paint ? paint(line) : line}`;
    })
    .join("\n");
}

/** A line of an entry, after a label in a column of its own. */
export function labelled(terminal: Terminal, label: string, text: string, paint?: Paint): string {
  return paragraph(terminal, text, 2, paint, label.padEnd(10));
}

export type Cell = string | number | { text: string; paint?: Paint; right?: boolean };

/** Aligned columns: numbers to the right, and every text made printable. */
export function table(rows: readonly (readonly Cell[])[], indent = 2): string {
  const cells = rows.map((row) => row.map(normalCell));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, { text }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text.length);
  }
  const line = (row: (typeof cells)[number]): string =>
    row
      .map(({ text, paint, right }, column) => {
        const padding = " ".repeat((widths[column] ?? 0) - text.length);
        const painted = paint ? paint(text) : text;
        return right ? padding + painted : painted + padding;
      })
      .join("  ");
  return cells.map((row) => `${" ".repeat(indent)}${line(row)}`.trimEnd()).join("\n");
}

function normalCell(cell: Cell): Exclude<Cell, string | number> {
  if (typeof cell === "number") return { text: formatCount(cell), right: true };
  return typeof cell === "string" ? { text: printable(cell) } : { ...cell, text: printable(cell.text) };
}
