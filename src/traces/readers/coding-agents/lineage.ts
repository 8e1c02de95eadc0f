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

interface HeldEvent {
  time: number;
  write(): void;
}

/** A transcript is often read without those of its subagents, so the events that wait for them must be bounded. */
const MAX_HELD_CHARS = 32_000_000;
/** About what a held event takes in memory beside its text. */
const OVERHEAD_CHARS = 500;

/**
 * Joins subagents' runs to their parents, across the files of one scan and in whatever order they are read.
 * The events of related conversations are held until all of them have been read, and then go out in order of time:
 * a parent's reply must be judged after what its subagents did, as it is live.
 */
export class Lineage {
  /** Every link and conversation that was named, whether or not it was found. */
  private readonly mentioned = new Set<string | undefined>();
  private readonly runIds = new Set<string>();
  private readonly parentsByLink = new Map<string, RunName>();
  private readonly startsByThread = new Map<string, { name: RunName; time: number }[]>();
  private readonly finishedThreads = new Set<string>();
  /** Related conversations that have not been read to their end, with the time of their last held event. */
  private readonly awaited = new Map<string, number>();
  private held: HeldEvent[] = [];
  private heldChars = 0;

  constructor(private readonly maxHeldChars = MAX_HELD_CHARS) {}

  /** The ids by which the conversations read so far could be tied to others. */
  keys(): string[] {
    return [...this.runIds, ...this.finishedThreads, ...this.mentioned].flatMap((key) => key || []);
  }

  uniqueRunId(wanted: string): string {
    const id = this.runIds.has(wanted) ? `${wanted}-${this.runIds.size}` : wanted;
    this.runIds.add(id);
    return id;
  }

  started(thread: string, name: RunName, time: number | undefined): void {
    if (time === undefined) return;
    const starts = this.startsByThread.get(thread) ?? [];
    starts.push({ name, time });
    this.startsByThread.set(thread, starts);
  }

  /** The first run to name a link is the one that started the subagent. */
  link(link: string, parent: RunName): void {
    this.mentioned.add(link);
    if (!this.parentsByLink.has(link)) this.parentsByLink.set(link, parent);
  }

  parentOf({ link = "", thread = "" }: Descent, startTime = -1): RunName | undefined {
    this.mentioned.add(link).add(thread);
    const underWay = (): RunName | undefined =>
      this.startsByThread.get(thread)?.findLast(({ time }) => time <= startTime)?.name;
    return this.parentsByLink.get(link) ?? underWay();
  }

  /** The conversation that is being read has named another as its parent or its subagent. */
  relate(thread: string, other: string | undefined): void {
    this.mentioned.add(other);
    if (!this.awaited.has(thread)) this.awaited.set(thread, 0);
    if (other !== undefined && !this.finishedThreads.has(other) && !this.awaited.has(other)) this.awaited.set(other, 0);
  }

  holds(thread: string): boolean {
    return this.awaited.has(thread);
  }

  /** Writes an event now, or holds it if its conversation waits for a related one. `chars` is about its size. */
  inTurn(thread: string, time: number | undefined, chars: number, write: () => void): void {
    const latest = this.awaited.get(thread);
    if (latest === undefined) {
      write();
      return;
    }
    // A conversation keeps its own order, whatever its clock says.
    const heldTime = Math.max(latest, time ?? 0);
    this.awaited.set(thread, heldTime);
    this.held.push({ time: heldTime, write });
    this.heldChars += chars + OVERHEAD_CHARS;
    if (this.heldChars > this.maxHeldChars) this.finish();
  }

  finished(thread: string): void {
    this.finishedThreads.add(thread);
    if (this.awaited.delete(thread) && this.awaited.size === 0) this.finish();
  }

  /** Writes all held events in order of time, and stops waiting for the conversations that are still missing. */
  finish(): void {
    const events = this.held.sort((one, other) => one.time - other.time);
    this.held = [];
    this.heldChars = 0;
    this.awaited.clear();
    for (const { write } of events) write();
  }
}
