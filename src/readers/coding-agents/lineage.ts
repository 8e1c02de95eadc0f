/** A run, as its children name it. */
export interface RunName {
  agent: string;
  run: string;
}

/** How to find the run that started a subagent's run. */
export interface Descent {
  /** An id that the parent's transcript holds too. */
  link?: string;
  /** The parent's conversation. Without a link, the parent is the run that was under way there. */
  thread?: string;
}

/** A subagent's run whose parent has not been read yet. */
export interface WaitingRun extends Descent {
  startTime?: number;
  /** Gives out the events held so far. */
  release(parent: RunName | undefined): void;
}

const MAX_HELD_EVENTS = 50_000;

/** Joins subagents' runs to their parents, across the files of one scan and in whatever order they are read. */
export class Lineage {
  private readonly runIds = new Set<string>();
  private readonly parentsByLink = new Map<string, RunName>();
  private readonly startsByThread = new Map<string, (RunName & { time: number })[]>();
  private readonly heldCounts = new Map<WaitingRun, number>();
  private heldEvents = 0;

  constructor(private readonly maxHeldEvents = MAX_HELD_EVENTS) {}

  uniqueRunId(wanted: string): string {
    const id = this.runIds.has(wanted) ? `${wanted}-${this.runIds.size}` : wanted;
    this.runIds.add(id);
    return id;
  }

  started(thread: string, name: RunName, time: number | undefined): void {
    if (time === undefined) return;
    const starts = this.startsByThread.get(thread) ?? [];
    starts.push({ ...name, time });
    this.startsByThread.set(thread, starts);
  }

  /** The first run to name a link is the one that started the subagent. */
  adopt(link: string, parent: RunName): void {
    if (this.parentsByLink.has(link)) return;
    this.parentsByLink.set(link, parent);
    for (const child of this.heldCounts.keys()) {
      if (child.link === link) this.release(child, parent);
    }
  }

  /** Releases the run at once if its parent is known, and otherwise when it is. */
  seekParent(child: WaitingRun): void {
    const parent = child.link === undefined ? undefined : this.parentsByLink.get(child.link);
    if (parent) child.release(parent);
    else this.heldCounts.set(child, 0);
  }

  /** Counts one more held event. Past the bound, the runs that have waited longest go out as they are. */
  holdEvent(child: WaitingRun): void {
    this.heldCounts.set(child, (this.heldCounts.get(child) ?? 0) + 1);
    this.heldEvents++;
    for (const oldest of this.heldCounts.keys()) {
      if (this.heldEvents <= this.maxHeldEvents) return;
      this.release(oldest, this.parentByTime(oldest));
    }
  }

  /** In order of time, since a waiting run may be the parent of a later one. */
  finish(): void {
    const waiting = [...this.heldCounts.keys()].sort((a, b) => (a.startTime ?? 0) - (b.startTime ?? 0));
    for (const child of waiting) this.release(child, this.parentByTime(child));
  }

  private parentByTime({ thread = "", startTime = -1 }: WaitingRun): RunName | undefined {
    return this.startsByThread.get(thread)?.findLast(({ time }) => time <= startTime);
  }

  private release(child: WaitingRun, parent: RunName | undefined): void {
    const count = this.heldCounts.get(child);
    if (count === undefined) return;
    this.heldCounts.delete(child);
    this.heldEvents -= count;
    child.release(parent);
  }
}
