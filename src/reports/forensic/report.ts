import type { RunRecord } from "../../engine/timeline.js";

export interface ReportOptions {
  /** Default `markdown`. The HTML is one self-contained page. */
  format?: "markdown" | "html";
}

export function renderReport(runs: readonly RunRecord[], options?: ReportOptions): string {
  const types = runs.flatMap(({ findings }) => findings.map(({ type }) => type)).join(", ") || "none";
  return options?.format === "html" ? `<!doctype html><p>Findings: ${types}</p>\n` : `Findings: ${types}\n`;
}
