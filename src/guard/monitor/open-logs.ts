import type { Outcome } from "../../core/engine/arrival.js";
import type { RunLog } from "./run-log.js";

/** Twice what one run may keep. */
const MAX_CHARS = 32_000_000;
const CHARS_BETWEEN_COUNTS = MAX_CHARS / 8;

/** The logs of a monitor's open runs, by run, within one bound for them and their subagents. */
export class OpenLogs extends Map<string, RunLog> {
  private uncountedChars = 0;

  append(log: RunLog, outcome: Outcome): void {
    const before = outcome.step === 1 ? 0 : log.chars;
    log.add(outcome);
    this.uncountedChars += Math.max(0, log.chars - before);
    if (this.uncountedChars >= CHARS_BETWEEN_COUNTS) this.makeRoom();
  }

  /** Past the bound, the idlest runs lose their steps so far, and those that are over lose their place in a report. */
  private makeRoom(): void {
    this.uncountedChars = 0;
    const logs = new Set(this.values());
    // A set's loop reaches what is added on the way.
    for (const log of logs) for (const child of log.children) logs.add(child);
    const dropped = new Set<RunLog>();
    let total = 0;
    for (const log of [...logs].reverse().sort((one, other) => seenAt(other) - seenAt(one))) {
      total += log.chars;
      if (total <= MAX_CHARS) continue;
      if (this.get(log.run.id) === log) log.forgetSteps();
      else dropped.add(log);
    }
    if (dropped.size > 0) for (const log of logs) log.disown(dropped);
  }
}

function seenAt({ run }: RunLog): number {
  return run.lastSeenAt ?? 0;
}
