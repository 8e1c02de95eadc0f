import type { Diagnostic } from "../readers/consumer.js";
import type { Place } from "../readers/format.js";
import type { ScannedRun } from "./result.js";

/** A `feedback` event. It may stand in another file than its run, and need not name the agent. */
export interface ScannedFeedback extends Place {
  source: string;
  agent?: string;
  run: string;
  score: number;
  time?: number;
}

/** Gives each run its latest score. It returns a warning if some feedback fits no run, or several. */
export function scoreRuns(runs: readonly ScannedRun[], feedback: readonly ScannedFeedback[]): Diagnostic[] {
  const byId = new Map(feedback.map(({ run }) => [run, [] as ScannedRun[]]));
  for (const row of runs) byId.get(row.run)?.push(row);
  const unmatched: ScannedFeedback[] = [];
  for (const each of feedback.toSorted((one, other) => (one.time ?? 0) - (other.time ?? 0))) {
    const named = (byId.get(each.run) ?? []).filter(({ agent }) => agent === (each.agent ?? agent));
    const [row, another] = named.length > 1 ? named.filter(({ source }) => source === each.source) : named;
    if (row && !another) row.score = each.score;
    else unmatched.push(each);
  }
  return unmatched.slice(0, 1).map(({ source, line, path, run }) => {
    const others = unmatched.length > 1 ? `, and so does that of ${unmatched.length - 1} more events` : "";
    return { source, line, path, message: `the feedback on "${run}" fits no run that was read, or several${others}` };
  });
}
