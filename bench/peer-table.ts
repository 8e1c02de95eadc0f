import { formatCount } from "../src/traces/reports/quantities.js";
import type { Contender, Flags, Workload } from "./contenders.js";
import type { CorpusTrace } from "./corpus.js";
import { markdownTable } from "./pages.js";

interface Column {
  title: string;
  includes(trace: CorpusTrace): boolean;
  flag: keyof Flags;
}

const capable =
  (outcome: string): Column["includes"] =>
  (trace) =>
    /^(?:tau|swe)/.test(trace.set) && trace.outcome === outcome;

const COLUMNS: Column[] = [
  { title: "Successful tau and swe: flagged", includes: capable("success"), flag: "any" },
  { title: "The same: blocked or stopped", includes: capable("success"), flag: "halted" },
  { title: "Study, 3+ repetitions: caught", includes: ({ repetitions = 0 }) => repetitions >= 3, flag: "repeating" },
  { title: "Study, none: flagged", includes: ({ repetitions }) => repetitions === 0, flag: "repeating" },
  {
    title: "Failed intercode: caught",
    includes: ({ set, outcome }) => set === "intercode" && outcome === "failure",
    flag: "repeating",
  },
  { title: "Failed tau and swe: flagged", includes: capable("failure"), flag: "any" },
];

export interface Timings {
  micros: ReadonlyMap<Workload, number>;
  baseline: number;
}

export function peerTable(
  contenders: readonly Contender[],
  traces: readonly CorpusTrace[],
  { micros, baseline }: Timings,
): string {
  const titles = COLUMNS.map(({ title, includes }) => `${title} (of ${formatCount(traces.filter(includes).length)})`);
  const rows = contenders.map(({ name, judge, workload }) => {
    const judged = traces.map((trace) => ({ trace, flags: judge(trace) }));
    const counts = COLUMNS.map(
      ({ includes, flag }) => judged.filter(({ trace, flags }) => includes(trace) && flags[flag]).length,
    );
    const time = workload && micros.get(workload);
    return [
      name,
      ...counts.map(formatCount),
      time?.toFixed(1) ?? "",
      time === undefined ? "" : (time / baseline).toFixed(1),
    ];
  });
  return markdownTable([["Traces", ...titles, "µs a call", "× baseline"], ...rows]);
}
