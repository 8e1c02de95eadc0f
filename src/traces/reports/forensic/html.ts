import { printable } from "../../../core/events/printable.js";
import {
  type Block,
  type Column,
  type Field,
  type Inline,
  joined,
  type ReportDocument,
  type Span,
  type TimelineRow,
} from "./document.js";
import { STYLE } from "./html-style.js";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
const DIFF_CLASSES = { "+": "added", "-": "removed", " ": "same", "@": "skipped" };
const OVERVIEW_KEY = "One bar for each row below. Tall bars have findings, and short red ones failed.";
const MIN_OVERVIEW_ROWS = 15;

/** Renders one page that runs no script and makes no request. */
export function renderHtml({ title, subject, details, sections }: ReportDocument): string {
  const page = new Page(new Set(sections.flatMap(({ blocks }) => blocks.flatMap(anchorsIn))));
  const idOf = (heading: string): string => heading.toLowerCase().replace(/[^a-z]+/g, "-");
  const contents = sections.map((each) => `<a href="#${idOf(each.title)}">${escaped(each.title)}</a>`);
  const body = sections.map(
    (each) =>
      `<section id="${idOf(each.title)}">\n<h2>${escaped(each.title)}</h2>\n${page.blocks(each.blocks)}\n</section>`,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${escaped(`${title}: ${subject}`)}</title>
<style>${STYLE}</style>
</head>
<body>
<nav aria-label="Sections"><b>Telltale</b>${contents.join("")}</nav>
<main>
<header><p>${escaped(title)}</p><h1>${escaped(subject)}</h1>${page.fields(details, "details")}</header>
${body.join("\n")}
</main>
</body>
</html>
`;
}

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? "");
}

function escapedLines(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/[^\n\t]+/g, escaped);
}

function anchorsIn(block: Block): string[] {
  if (block.kind === "timeline") return block.rows.flatMap(({ anchors }) => anchors);
  return "anchor" in block && block.anchor ? [block.anchor] : [];
}

function attribute(name: string, value: string | undefined): string {
  return value ? ` ${name}="${escaped(value)}"` : "";
}

function classesOf({ actor, failed, tone }: TimelineRow): string {
  return `${actor}${failed ? " failed" : ""}${tone ? ` marked ${tone}` : ""}`;
}

/** An overview of a long timeline, with one linked bar for each row. */
function overview(rows: readonly TimelineRow[]): string {
  if (rows.length < MIN_OVERVIEW_ROWS) return "";
  const ticks = rows.map((row) => {
    const target = attribute("href", row.anchors[0] && `#${row.anchors[0]}`);
    return `<a class="${classesOf(row)}"${target}${attribute("title", `${row.steps} ${row.label}`)} tabindex="-1"></a>`;
  });
  return `<div class="overview" aria-hidden="true">${ticks.join("")}<small>${OVERVIEW_KEY}</small></div>`;
}

class Page {
  constructor(private readonly anchors: ReadonlySet<string>) {}

  blocks(blocks: readonly Block[]): string {
    return blocks.map((block) => this.block(block)).join("\n");
  }

  fields(fields: readonly Field[], name: string): string {
    const items = fields.map(
      ({ label, value }) => `<div><dt>${escaped(label)}</dt><dd>${this.inline(value)}</dd></div>`,
    );
    return items.length === 0 ? "" : `<dl class="${name}">${items.join("")}</dl>`;
  }

  private block(block: Block): string {
    switch (block.kind) {
      case "paragraph":
        return `<p>${this.inline(block.text)}</p>`;
      case "note":
        return `<p class="note">${this.inline(block.text)}</p>`;
      case "heading":
        return `<h3${attribute("id", block.anchor)}>${this.inline(block.text)}</h3>`;
      case "verdict": {
        const lines = block.lines.map((line) => `<p>${this.inline(line)}</p>`).join("");
        return `<div class="verdict ${block.tone}"><strong>${escaped(block.headline)}</strong>${lines}</div>`;
      }
      case "figures":
        return this.fields(
          block.figures.map(({ label, value }) => ({ label, value: [value] })),
          "figures",
        );
      case "fields":
        return this.fields(block.fields, "fields");
      case "table":
        return this.table(block.columns, block.rows);
      case "advice":
        return `<p class="advice"><b>What to do</b><span>${this.inline(block.text)}</span></p>`;
      case "diff": {
        const lines = block.lines.map(
          ({ sign, text }) =>
            `<div class="${DIFF_CLASSES[sign]}"><b>${sign === "@" ? "⋯" : sign}</b><span>${escaped(text)}</span></div>`,
        );
        return `<div class="diff">${lines.join("\n")}</div>`;
      }
      case "timeline":
        return `${overview(block.rows)}<ol class="timeline">\n${block.rows.map((row) => this.row(row)).join("\n")}\n</ol>`;
      case "card": {
        const opening = `<article class="card ${block.tone ?? "neutral"}"${attribute("id", block.anchor)}>`;
        return `${opening}<h3>${this.inline(block.title)}</h3>\n${this.blocks(block.blocks)}</article>`;
      }
    }
  }

  private table(columns: readonly Column[], rows: readonly Inline[][]): string {
    const layout = (index: number): string => attribute("class", columns[index]?.layout);
    const head = columns.map(({ title }, index) => `<th${layout(index)}>${escaped(title)}</th>`).join("");
    const lines = rows.map(
      (row) => `<tr>${row.map((cell, index) => `<td${layout(index)}>${this.inline(cell)}</td>`).join("")}</tr>`,
    );
    return `<div class="table"><table><thead><tr>${head}</tr></thead><tbody>\n${lines.join("\n")}\n</tbody></table></div>`;
  }

  private row(row: TimelineRow): string {
    const line = (name: string, text: Inline): string =>
      text.length === 0 ? "" : `<span class="${name}">${this.inline(text)}</span>`;
    const anchors = row.anchors.map((anchor) => `<i id="${escaped(anchor)}"></i>`).join("");
    const brief = line("text", row.text) + line("outcome", row.outcome);
    const payloads = row.payloads.map(
      ({ label, text }) => `<b>${escaped(label)}</b><pre>\n${escapedLines(text)}</pre>`,
    );
    const body = payloads.length === 0 ? brief : `<details><summary>${brief}</summary>${payloads.join("")}</details>`;
    return [
      `<li class="${classesOf(row)}">`,
      `<span class="step">${anchors}${escaped(row.steps)}</span><span class="label">${escaped(row.label)}</span>`,
      `<div>${body}${line("marks", joined([row.marks, row.verdicts]))}</div>`,
      `<span class="time">${escaped(row.time)}</span></li>`,
    ].join("");
  }

  private inline(spans: Inline): string {
    return spans.map((span) => this.span(span)).join("");
  }

  private span(span: Span): string {
    if (typeof span === "string") return escaped(span);
    const text = escaped(span.text);
    if (span.style === "code") return `<code>${text}</code>`;
    const name = span.style === "badge" ? `badge ${span.tone}` : span.style;
    const target = "to" in span && span.to !== undefined && this.anchors.has(span.to) ? span.to : undefined;
    return target
      ? `<a class="${name}" href="#${escaped(target)}">${text}</a>`
      : `<span class="${name}">${text}</span>`;
  }
}
