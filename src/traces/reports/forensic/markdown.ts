import { type Block, type Column, type Field, type Inline, joined, type ReportDocument, tableOf } from "./document.js";
import { markdownFence, markdownLine, markdownParagraph } from "./markdown-text.js";

const TIMELINE_COLUMNS: Column[] = ["Step", "Time", "Event", "Detail", "Findings and guard"].map((title) => ({
  title,
}));

/** GitHub's flavour, without links or raw HTML. */
export function renderMarkdown({ title, subject, details, sections }: ReportDocument): string {
  const parts = [
    `# ${markdownLine([title, ": ", subject])}`,
    renderFields(details),
    ...sections.flatMap((section) => [`## ${markdownLine([section.title])}`, ...section.blocks.map(renderBlock)]),
  ];
  return `${paragraphs(parts)}\n`;
}

function paragraphs(parts: readonly string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function renderBlock(block: Block): string {
  switch (block.kind) {
    case "paragraph":
    case "note":
      return markdownParagraph(block.text);
    case "heading":
      return `### ${markdownLine(block.text)}`;
    case "verdict":
      return paragraphs([`**${markdownLine([block.headline])}**`, ...block.lines.map(markdownParagraph)]);
    case "figures":
      return renderTable(
        block.figures.map(({ label }) => ({ title: label })),
        [block.figures.map(({ value }) => [value])],
      );
    case "fields":
      return renderFields(block.fields);
    case "table":
      return renderTable(block.columns, block.rows);
    case "advice":
      return `> **What to do:** ${markdownLine(block.text)}`;
    case "diff":
      return markdownFence(
        block.lines.map(({ sign, text }) => (sign === "@" ? `@@ ${text} @@` : `${sign} ${text}`)),
        "diff",
      );
    case "timeline": {
      const rows = block.rows.map(({ steps, time, label, text, outcome, marks, verdicts }) => [
        [steps],
        [time],
        [label],
        joined([text, outcome], " → "),
        joined([marks, verdicts], "; "),
      ]);
      // The timeline has its own bound, so it is not cut here.
      return paragraphs(tableOf(TIMELINE_COLUMNS, rows, rows.length).map(renderBlock));
    }
    case "card":
      return paragraphs([`### ${markdownLine(block.title)}`, ...block.blocks.map(renderBlock)]);
  }
}

function renderFields(fields: readonly Field[]): string {
  return fields.map(({ label, value }) => `- ${markdownParagraph([label, ": ", ...value])}`).join("\n");
}

function renderTable(columns: readonly Column[], rows: readonly Inline[][]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(columns.map(({ title }) => markdownLine([title], true))),
    line(columns.map(({ layout }) => (layout === "number" ? "---:" : "---"))),
    ...rows.map((row) => line(row.map((cell) => markdownLine(cell, true)))),
  ].join("\n");
}
