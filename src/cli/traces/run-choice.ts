import type { RunRecord } from "../../core/engine/timeline.js";
import { counted } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import { gravityOf, topsOf } from "../../traces/reports/forensic/run-collector.js";
import { UsageError } from "../usage-error.js";

interface RunChoice {
  runs: RunRecord[];
  /** Tells the user which runs were chosen, if the input had several. */
  note?: string;
}

type Named = Pick<RunRecord, "agent" | "run">;

const MAX_RUNS = 50;
const MAX_CANDIDATES = 20;

/** Whether `--run` may mean this run: by its id, the start of its id, or `AGENT/ID`. */
export function mayMean(wanted: string, run: Named): boolean {
  return run.run.startsWith(wanted) || meansExactly(wanted, run);
}

function meansExactly(wanted: string, { agent, run }: Named): boolean {
  return run === wanted || `${agent}/${run}` === wanted;
}

export function chooseRun(records: readonly RunRecord[], wanted: string): RunChoice {
  const exact = records.filter((record) => meansExactly(wanted, record));
  const runs = exact.length > 0 ? exact : records.filter((record) => mayMean(wanted, record));
  if (runs.length === 1) return { runs };
  const complaint =
    runs.length === 0
      ? `--run ${wanted} is no run of the input, which holds ${counted(records.length, "run")}:`
      : `--run ${wanted} fits ${runs.length} runs; give the whole id, or AGENT/ID, or name only its file:`;
  const candidates = runs.length === 0 ? records : runs;
  const lines = candidates.slice(0, MAX_CANDIDATES).map(describe);
  if (candidates.length > MAX_CANDIDATES) {
    lines.push(`  and ${candidates.length - MAX_CANDIDATES} more; "telltale scan --format json" lists them all`);
  }
  throw new UsageError([complaint, ...lines].map(printable).join("\n"));
}

/** Chooses up to `MAX_RUNS` runs, the worst first and then the latest. Subagents come with their parents. */
export function chooseAll(records: readonly RunRecord[]): RunChoice {
  const tops = topsOf(records);
  if (tops.length === 1) return { runs: tops };
  const gravities = new Map(tops.map((top) => [top, gravityOfFamily(top)]));
  const worstFirst = tops
    .toReversed()
    .sort(
      (one, other) =>
        (gravities.get(other) ?? 0) - (gravities.get(one) ?? 0) || (other.lastSeenAt ?? 0) - (one.lastSeenAt ?? 0),
    );
  const chosen = new Set(worstFirst.slice(0, MAX_RUNS));
  const subagents = records.length > tops.length ? ", with their subagents" : "";
  const leftOut = tops.filter((top) => !chosen.has(top) && gravities.get(top)).length;
  const extent =
    chosen.size === tops.length
      ? `all ${tops.length} runs of the input${subagents}`
      : `the worst ${chosen.size} of the input's ${counted(tops.length, "run")}${subagents}; of the others, ${leftOut || "none"} failed or had findings`;
  return {
    runs: tops.filter((top) => chosen.has(top)),
    note: `This report covers ${extent}. For one run, add --run ID.`,
  };
}

function gravityOfFamily(top: RunRecord): number {
  const family = [top];
  for (const member of family) for (const child of member.children) family.push(child);
  return family.reduce((worst, member) => Math.max(worst, gravityOf(member)), 0);
}

function describe({ run, agent, source, status, findings }: RunRecord): string {
  return `  ${run}  (agent ${agent}, ${source}, ${status}, ${counted(findings.length, "finding")})`;
}
