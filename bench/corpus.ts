import { join, resolve } from "node:path";
import { parse } from "csv-parse/sync";
import { scanInput } from "../src/cli/traces/read-input.js";
import type { Coverage } from "../src/core/detectors/coverage.js";
import { type EventOf, isEvent } from "../src/core/events/event.js";
import type { Json } from "../src/core/events/json.js";
import { argumentsOf, type CallFacts } from "../src/core/facts/call-facts.js";
import { outputText } from "../src/core/facts/results/failure-structure.js";
import { groupBy } from "../src/traces/backtest/families.js";
import { readTextFile } from "../src/traces/readers/input/text.js";
import type { ScannedFinding, ScannedRun, ScanResult } from "../src/traces/scan/result.js";
import type { Observed } from "../src/traces/scan/scanner.js";

export interface CallStep {
  event: EventOf<"tool_call">;
  id: string;
  args: Json | undefined;
  facts: CallFacts;
}

export interface ResultStep {
  event: EventOf<"tool_result">;
  of: CallStep;
  text: string;
}

/** The calls and results from one person's prompt to the next. Every contender starts each afresh. */
export type Turn = (CallStep | ResultStep)[];

/** What a run held that a detector could have judged. */
export interface RunContent {
  row: ScannedRun;
  coverage: Coverage;
  turns: Turn[];
  hasTestRun: boolean;
  hasCheck: boolean;
  hasMiss: boolean;
  /** The types of its events. */
  types: Set<string>;
}

export interface Judgement {
  runs: ScannedRun[];
  findings: ScannedFinding[];
}

export interface CorpusTrace {
  source: string;
  set: string;
  outcome: string;
  /** Steps that the study's authors labelled as a repetition. */
  repetitions?: number;
  runs: RunContent[];
  judged: Record<"default" | "classic", Judgement>;
}

/** Reads `labels.csv`, and every trace that it names. Anything unread is an error, since it would skew the counts. */
export async function readCorpus(folder: string): Promise<CorpusTrace[]> {
  const labels = labelsIn(folder);
  const contents = new Map<ScannedRun, RunContent>();
  const [plain, classic] = await scanInput(
    labels.map(({ source }) => source),
    {},
    { config: {}, observe: (observed) => note(observed, contents) },
    { config: { preset: "classic" } },
  );
  const [problem] = plain.problems;
  if (problem) throw new Error(`${problem.source}: ${problem.message}`);
  const [byDefault, byClassic] = [judgementsOf(plain), judgementsOf(classic)];
  return labels.map(({ source, ...label }) => ({
    source,
    ...label,
    runs: byDefault(source).runs.flatMap((row) => contents.get(row) ?? []),
    judged: { default: byDefault(source), classic: byClassic(source) },
  }));
}

export function labelsIn(folder: string): Omit<CorpusTrace, "runs" | "judged">[] {
  const rows = parse<Record<string, string>>(readTextFile(join(folder, "labels.csv")), {
    columns: true,
    skip_empty_lines: true,
  });
  const labels = rows.map(({ file, set, outcome, repetitions }) => {
    if (!file || !set || (outcome !== "success" && outcome !== "failure")) {
      throw new Error(`labels.csv: the row of "${file}" needs a file, a set, and an outcome of success or failure`);
    }
    return { source: resolve(folder, file), set, outcome, repetitions: repetitions ? Number(repetitions) : undefined };
  });
  if (labels.length === 0) throw new Error("labels.csv names no trace");
  return labels;
}

export function isCall(step: CallStep | ResultStep): step is CallStep {
  return !("of" in step);
}

export function turnsOf({ runs }: CorpusTrace): Turn[] {
  return runs.flatMap(({ turns }) => turns).filter((turn) => turn.length > 0);
}

function judgementsOf(result: ScanResult): (source: string) => Judgement {
  const runs = groupBy(result.runs, ({ source }) => source);
  const findings = groupBy(result.findings, ({ source }) => source);
  return (source) => ({ runs: runs.get(source) ?? [], findings: findings.get(source) ?? [] });
}

function note(
  { event, outcome: { run, call, finished, effects }, digest }: Observed,
  contents: Map<ScannedRun, RunContent>,
): void {
  if (digest === undefined || run === undefined) return;
  const { row } = digest;
  const content = contents.get(row) ?? {
    row,
    coverage: run.coverage,
    turns: [[]],
    hasTestRun: false,
    hasCheck: false,
    hasMiss: false,
    types: new Set(),
  };
  contents.set(row, content);
  for (const signal of effects.signals) {
    content.hasCheck ||= signal.kind === "check";
    content.hasTestRun ||= signal.kind === "check" && signal.check.kind === "test";
  }
  content.types.add(event.type);
  content.hasMiss ||= finished?.result.notFound === true;
  if (event.type === "user_message") content.turns.push([]);
  const turn = content.turns.at(-1) ?? [];
  if (isEvent(event, "tool_call") && call) {
    turn.push({ event, id: `call-${turn.length}`, args: argumentsOf(event), facts: call.facts });
  } else if (isEvent(event, "tool_result")) {
    const answered = new Set(turn.map((step) => (isCall(step) ? undefined : step.of)));
    const of = turn
      .filter(isCall)
      .find((made) => !answered.has(made) && (event.call ?? made.event.call) === made.event.call);
    if (of) turn.push({ event, of, text: outputText(event.output) ?? "" });
  }
}
