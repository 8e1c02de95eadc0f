import type { RunRecord } from "../../../core/engine/timeline.js";
import { composeReport } from "./compose.js";
import { renderHtml } from "./html.js";
import { renderMarkdown } from "./markdown.js";

export interface ReportOptions {
  /** Default `markdown`. The HTML is one self-contained page. */
  format?: "markdown" | "html";
}

/** `notes` go into the summary, and say what the report covers. */
export function renderReport(
  runs: readonly RunRecord[],
  options?: ReportOptions,
  notes: readonly string[] = [],
): string {
  const format = options?.format ?? "markdown";
  if (format !== "markdown" && format !== "html") {
    throw new TypeError(`A report's format is "markdown" or "html", not "${String(format)}".`);
  }
  return (format === "html" ? renderHtml : renderMarkdown)(composeReport(runs, notes));
}
