import { excerpt, stripTerminalCodes } from "../../core/events/excerpt.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { Place } from "../readers/format.js";
import { plainWord } from "./label-columns.js";
import { type LabelRow, readLabelRows } from "./label-rows.js";

export type TraceOutcome = "success" | "failure";

/** The outcome that a person or a grader gave to a file, or to one run. It names one of them, or both. */
export interface Label {
  place: Place;
  file?: string;
  run?: string;
  /** Needed only to tell apart runs that share an id. */
  agent?: string;
  outcome: TraceOutcome;
}

export interface Diagnostics {
  problems: Diagnostic[];
  warnings: Diagnostic[];
}

export interface LabelFile extends Diagnostics {
  source: string;
  labels: Label[];
}

const WORDS: Record<TraceOutcome, string> = {
  success: "success successful succeeded succeed pass passed ok good resolved solved correct true t yes y ✓ ✔ ✅",
  failure:
    "failure failed fail unsuccessful error bad unresolved notresolved unsolved incorrect wrong false f no n ✗ ✘ ❌",
};
const OUTCOMES = new Map<string, TraceOutcome>([
  ...WORDS.success.split(" ").map((word) => [word, "success"] as const),
  ...WORDS.failure.split(" ").map((word) => [word, "failure"] as const),
]);
/** In these columns 0 and 1 are ambiguous: a status of 0 is often a success, and a label of 1 the anomaly. */
const DIGITS_ARE_UNCLEAR = ["status", "label"];

/** Reads labels from CSV, TSV, JSON or JSONL. A row that cannot be used is reported with its line, and left out. */
export function parseLabels(text: string, source: string): LabelFile {
  const file: LabelFile = { source, labels: [], problems: [], warnings: [] };
  readLabelRows(stripTerminalCodes(text), {
    row: (row) => addRow(row, file),
    problem: (message, place) => file.problems.push({ source, ...place, message }),
  });
  if (file.labels.length + file.problems.length === 0) {
    file.problems.push({ source, message: "it holds no labels: no row has a file or a run, and an outcome" });
  }
  return file;
}

function addRow({ place, names, cells, columns }: LabelRow, { source, labels, problems, warnings }: LabelFile): void {
  const cell = (index = -1): string | undefined => cells[index]?.replace(/[\0\u200b\ufeff]/g, "").trim() || undefined;
  const about = (message: string): Diagnostic => ({ source, ...place, message });
  const [file, run, written] = [cell(columns.file), cell(columns.run), cell(columns.outcome)];
  const name = file ?? run;
  const isSum = /^(?:grand |sub)?(?:totals?|sum):?$/i.test(cells.find((each) => each.trim())?.trim() ?? "");
  if (isSum && (file === undefined || !OUTCOMES.has(plainWord(written ?? "")))) return;
  if (written === undefined) {
    warnings.push(about(`${name === undefined ? "the row" : `"${excerpt(name)}"`} has no outcome, and is left out`));
    return;
  }
  const column = names[columns.outcome]?.trim() ?? "";
  const digit = /^([01])(?:[.,]0+)?$/.exec(written)?.[1];
  const outcome = OUTCOMES.get(digit === undefined ? plainWord(written) : digit === "1" ? "yes" : "no");
  if (name === undefined) {
    problems.push(about("the row has an outcome, but no file or run"));
  } else if (outcome === undefined) {
    problems.push(about(`"${excerpt(written, 60)}" is no outcome; write success or failure`));
  } else if (digit !== undefined && DIGITS_ARE_UNCLEAR.includes(plainWord(column))) {
    problems.push(about(`a ${column} of ${digit} can mean either; if 1 is a success, name the column "success"`));
  } else {
    labels.push({ place, file, run, agent: cell(columns.agent), outcome });
  }
}
