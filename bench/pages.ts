import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../src/core/events/printable.js";

const MEASURED = "**Measured:**";

/** The first row is the header. The columns after the first `textColumns` are aligned to the right. */
export function markdownTable([header = [], ...rows]: readonly (readonly string[])[], textColumns = 1): string {
  const rule = header.map((_title, column) => (column < textColumns ? "---" : "---:"));
  return [header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function rewrite(root: string, name: string, change: (page: string) => string): void {
  const path = join(root, name);
  try {
    writeFileSync(path, change(readFileSync(path, "utf8")));
  } catch (error) {
    throw new Error(`${name} was not rewritten: ${messageOf(error)}`);
  }
  console.error(`Rewrote ${name}.`);
}

/** Replaces what stands between a benchmark's two marks. */
export function withResults(page: string, benchmark: string, results: string): string {
  const [opening, closing] = [`<!-- bench:${benchmark} start -->`, `<!-- bench:${benchmark} end -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start === -1 || end < start) throw new Error(`the page needs ${opening} and then ${closing}`);
  return `${page.slice(0, start)}${opening}\n${results}\n${page.slice(end)}`;
}

/** Rewrites the one measured line in each detector's section. */
export function withMeasuredLines(page: string, byDetector: ReadonlyMap<string, string>): string {
  const written: string[] = [];
  let section = "";
  let isCode = false;
  const lines = page.split("\n").map((line) => {
    if (line.startsWith("```")) isCode = !isCode;
    if (isCode) return line;
    if (/^#{1,3} /.test(line)) section = /^#{2,3} `(\w+)`/.exec(line)?.[1] ?? "";
    const text = byDetector.get(section);
    if (text === undefined || !line.startsWith(MEASURED)) return line;
    written.push(section);
    return `${MEASURED} ${text}`;
  });
  const amiss = [...byDetector.keys()].filter((id) => written.filter((each) => each === id).length !== 1);
  if (amiss.length > 0) throw new Error(`these need a section with exactly one ${MEASURED} line: ${amiss.join(", ")}`);
  return lines.join("\n");
}
