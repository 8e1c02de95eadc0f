import type { FamilyLog } from "../../core/engine/replay.js";
import type { AnyEvent } from "../../core/events/event.js";
import { type NumberedEvent, nextNumber, type RunLog } from "./run-log.js";

/** The logs of a run and its subagents, kept so that they can be judged again. */
export interface TimedFamily {
  logs: Map<string, RunLog>;
  /** The copies that came from subagents of other agents. */
  copies: NumberedEvent[];
  /** What its ended runs hold. The open ones are counted by `OpenLogs`. */
  chars: number;
}

const MAX_CHARS = 16_000_000;
const MAX_COPIES = 2000;

/**
 * Keeps the latest families whose sender gives the times, since only their events can come out of order.
 * A monitor that stamps the times itself keeps nothing here.
 */
export class TimedFamilies {
  private readonly byRoot = new Map<string, TimedFamily>();
  private chars = 0;

  /** Undefined unless all the family's events are still there. */
  get(root: string): { family: TimedFamily; log: FamilyLog } | undefined {
    const family = this.byRoot.get(root);
    if (family === undefined) return undefined;
    const logs = [...family.logs.values()];
    const events = logs.map((log) => log.events());
    if (!events.every((each) => each !== undefined)) return undefined;
    const findings = logs.flatMap(({ run }) => run.findings);
    const all = [...events.flat(), ...family.copies].sort((one, other) => one.number - other.number);
    return { family, log: { events: all.map(({ event }) => event), findings } };
  }

  /** `isFirst`: the run is the first of its family to be heard of, and its event came with a time. */
  opened(log: RunLog, isFirst: boolean): void {
    const { id, root } = log.run;
    if (isFirst && !this.byRoot.has(root)) {
      this.byRoot.set(root, { logs: new Map(), copies: [], chars: 0 });
    }
    this.byRoot.get(root)?.logs.set(id, log);
  }

  /** The run has ended or has been given up. */
  closed(log: RunLog): void {
    const family = this.byRoot.get(log.run.root);
    if (family === undefined) return;
    family.chars += log.chars;
    this.chars += log.chars;
    if (this.chars <= MAX_CHARS) return;
    for (const [root, { chars }] of this.byRoot) if (chars > 0 && this.chars > MAX_CHARS / 2) this.drop(root);
  }

  addCopy(root = "", event: AnyEvent): void {
    if ((this.byRoot.get(root)?.copies.push({ event, number: nextNumber() }) ?? 0) > MAX_COPIES) this.drop(root);
  }

  private drop(root: string): void {
    this.chars -= this.byRoot.get(root)?.chars ?? 0;
    this.byRoot.delete(root);
  }
}
