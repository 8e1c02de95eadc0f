import type { Outcome } from "../../core/engine/arrival.js";
import { sizeOf } from "../../core/engine/timeline.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { RunLog } from "./run-log.js";

/** The events of a run and its subagents, for judging them again. */
export interface TimedFamily {
  events: AnyEvent[];
  logs: Map<string, RunLog>;
  chars: number;
  /** How many events have been folded again. */
  replayed: number;
}

const MAX_CHARS = 16_000_000;
/** An agent waits for each replay, so a long run, or one that is out of order throughout, is judged as it comes. */
const MAX_EVENTS = 2000;
const MAX_REPLAYED = 100_000;

/**
 * Keeps the latest families whose sender gives the times, since only their events can come out of order.
 * A monitor that stamps the times itself keeps nothing here.
 */
export class TimedFamilies {
  private readonly byRoot = new Map<string, TimedFamily>();
  private chars = 0;

  get(root: string): TimedFamily | undefined {
    const family = this.byRoot.get(root);
    return family && family.replayed < MAX_REPLAYED ? family : undefined;
  }

  /** `isTimed`: the event came with a time. */
  add({ event, run, given, step }: Outcome, log: RunLog | undefined, isTimed: boolean): void {
    if (run === undefined || log === undefined) return;
    const isFirst = isTimed && step === 1 && run.root === run.id;
    const family: TimedFamily | undefined =
      this.byRoot.get(run.root) ?? (isFirst ? { events: [], logs: new Map(), chars: 0, replayed: 0 } : undefined);
    if (family === undefined) return;
    const chars = sizeOf(event);
    family.events.push({ ...event, run: run.id, verdict: given });
    family.logs.set(run.id, log);
    family.chars += chars;
    this.chars += chars;
    this.byRoot.set(run.root, family);
    if (family.events.length > MAX_EVENTS) this.drop(run.root);
    for (const oldest of this.chars > MAX_CHARS ? this.byRoot.keys() : [])
      if (this.chars > MAX_CHARS / 2) this.drop(oldest);
  }

  private drop(root: string): void {
    this.chars -= this.byRoot.get(root)?.chars ?? 0;
    this.byRoot.delete(root);
  }
}
