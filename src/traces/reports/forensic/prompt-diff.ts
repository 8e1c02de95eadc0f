// The deep import avoids the package's main entry, which would load all its modules with every import of Telltale.
import { diffArrays } from "diff/lib/diff/array.js";
import { counted } from "../../../core/events/excerpt.js";
import type { DiffLine } from "./document.js";

const CONTEXT_LINES = 2;
const LONG_LINE_CHARS = 240;
/** The cost of a diff is its length times its edits, so this bounds the time without a clock. */
const MAX_COMPARISONS = 2_000_000;
const MAX_EDITS = 1000;

/** The changed lines, with a little context. Texts that differ too much to align are compared as sets of lines. */
export function diffPrompts(before: string, after: string): DiffLine[] {
  const [old, current] = [linesOf(before), linesOf(after)];
  const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_COMPARISONS / (old.length + current.length)));
  const changes = diffArrays(old, current, { maxEditLength });
  if (changes === undefined) return [...signed("-", onlyIn(old, current)), ...signed("+", onlyIn(current, old))];
  return changes.flatMap(({ added, removed, value }, index) => {
    if (added || removed) return signed(added ? "+" : "-", value);
    const head = index === 0 ? 0 : CONTEXT_LINES;
    const tail = index === changes.length - 1 ? 0 : CONTEXT_LINES;
    const skipped = value.length - head - tail;
    if (skipped <= 1) return signed(" ", value);
    const gap = signed("@", [counted(skipped, "unchanged line")]);
    return [...signed(" ", value.slice(0, head)), ...gap, ...signed(" ", value.slice(head + skipped))];
  });
}

export function signed(sign: DiffLine["sign"], lines: readonly string[]): DiffLine[] {
  return lines.map((text) => ({ sign, text }));
}

/** A paragraph on one line is split into sentences, or a change deep inside it would be hard to see. */
function linesOf(text: string): string[] {
  return text
    .replaceAll("\t", "  ")
    .split(/\r?\n/)
    .flatMap((line) => (line.length > LONG_LINE_CHARS ? line.split(/(?<=[.!?]) /) : [line]));
}

function onlyIn(lines: readonly string[], others: readonly string[]): string[] {
  const known = new Set(others);
  return lines.filter((line) => !known.has(line));
}
