import type { Severity } from "../../../core/events/finding.js";

/** A report's content, independent of its format. Every string is plain text, which the renderers escape. */
export interface ReportDocument {
  title: string;
  /** The agent's name, or the number of agents. */
  subject: string;
  details: Field[];
  sections: Section[];
}

export interface Section {
  title: string;
  blocks: Block[];
}

export type Tone = Severity | "good" | "neutral";

export type Span =
  | string
  | { style: "code" | "muted"; text: string }
  /** A short label. `to` is an anchor, and the badge is a link only if that anchor exists. */
  | { style: "badge"; text: string; tone: Tone; to?: string }
  | { style: "link"; text: string; to: string };

export type Inline = Span[];

export interface Field {
  label: string;
  value: Inline;
}

export interface Column {
  title: string;
  /**
   * `wide` takes the width that is left, `wrap` a narrow share, and `words` the width of its longest word. `number` is
   * aligned to the right. Without a layout, a cell stays on one line.
   */
  layout?: "wide" | "wrap" | "words" | "number";
}

export interface DiffLine {
  /** `@` stands for unchanged lines that are left out. */
  sign: "+" | "-" | " " | "@";
  text: string;
}

export interface TimelineRow {
  /** One for each step that the row covers. */
  anchors: string[];
  steps: string;
  /** Since the run's start. */
  time: string;
  actor: "person" | "model" | "tool" | "other" | "fold";
  label: string;
  text: Inline;
  /** The event's result. */
  outcome: Inline;
  /** The findings about its steps. */
  marks: Inline;
  /** The guard's verdicts. */
  verdicts: Inline;
  failed?: boolean;
  /** The severity of its worst finding. */
  tone?: Tone;
  /** The longer forms of what the row abridges, which the HTML report can unfold. */
  payloads: { label: string; text: string }[];
}

export type Block =
  | { kind: "paragraph" | "note"; text: Inline }
  | { kind: "heading"; text: Inline; anchor?: string }
  | { kind: "verdict"; tone: Tone; headline: string; lines: Inline[] }
  | { kind: "figures"; figures: { label: string; value: string }[] }
  | { kind: "fields"; fields: Field[] }
  | { kind: "table"; columns: Column[]; rows: Inline[][] }
  | { kind: "advice"; text: Inline }
  | { kind: "diff"; lines: DiffLine[] }
  | { kind: "timeline"; rows: TimelineRow[] }
  | { kind: "card"; title: Inline; tone?: Tone; anchor?: string; blocks: Block[] };

export function code(text: string): Span {
  return { style: "code", text };
}

export function muted(text: string): Span {
  return { style: "muted", text };
}

export function badge(text: string, tone: Tone, to?: string): Span {
  return { style: "badge", text, tone, to };
}

export function link(text: string, to: string): Span {
  return { style: "link", text, to };
}

/** Joins the parts that are present with `separator`. */
export function joined(parts: readonly (Span | Inline | false | undefined)[], separator = " "): Inline {
  return parts
    .map((part) => (part ? [part].flat() : []))
    .filter((spans) => spans.length > 0)
    .flatMap((spans, index) => (index === 0 ? spans : [separator, ...spans]));
}

/** The fields that have a value. */
export function fieldsOf(values: Record<string, Span | Inline | false | undefined>): Field[] {
  return Object.entries(values)
    .map(([label, value]) => ({ label, value: joined([value]) }))
    .filter(({ value }) => value.length > 0);
}

/** A table without its empty columns, and a note if it is cut short. Returns nothing if there are no rows. */
export function tableOf(columns: Column[], all: Inline[][], maxRows = 200): Block[] {
  if (all.length === 0) return [];
  const rows = all.slice(0, maxRows);
  const isUsed = (_: unknown, index: number): boolean => rows.some((row) => row[index]?.some((span) => span !== ""));
  const table: Block = { kind: "table", columns: columns.filter(isUsed), rows: rows.map((row) => row.filter(isUsed)) };
  if (all.length === rows.length) return [table];
  return [table, { kind: "note", text: [`The table shows the first ${rows.length} of ${all.length} rows.`] }];
}
