import type { AnyEvent } from "../../../core/events/event.js";

/** The lines on which a run's events stand, and how many lost ones are known among them. */
interface Extent {
  first: number;
  last: number;
  lost: number;
}

/** Tells which of a file's open runs have a lost line among their own. Readers hold events back, so it goes by lines. */
export class LostLines {
  /** In rising order. */
  private readonly lines: number[] = [];
  private readonly openRuns = new Map<string | undefined, Extent>();

  add(line: number): void {
    this.lines.push(line);
  }

  isOpen(run: string | undefined): boolean {
    return this.openRuns.has(run);
  }

  /** Takes each event in turn, and returns whether its run has reached across one more lost line. */
  isAfterLoss({ type, run }: AnyEvent, line: number | undefined): boolean {
    if (type === "heartbeat" || type === "feedback") return false;
    const known = this.openRuns.get(run);
    const first = Math.min(known?.first ?? Infinity, line ?? Infinity);
    const last = Math.max(known?.last ?? 0, line ?? 0);
    const lost = Math.max(0, this.countBefore(last + 1) - this.countBefore(first));
    if (type === "run_end") this.openRuns.delete(run);
    else this.openRuns.set(run, { first, last, lost });
    return known !== undefined && lost > known.lost;
  }

  private countBefore(line: number): number {
    let [low, high] = [0, this.lines.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.lines[middle] ?? line) < line) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
