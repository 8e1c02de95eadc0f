import { formatDuration } from "../../core/events/duration.js";
import { formatTime } from "../../core/events/time.js";
import { remember } from "../../core/facts/bounded.js";
import type { Batch, BatchItem, Sender } from "./batch.js";
import type { LockedAgents } from "./batch-locks.js";
import { mayBeBehind, SHORTEST_LAG_MS } from "./late-times.js";
import type { Log } from "./log.js";

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const MAX_LOGGED_SENDERS = 1000;

export interface Lag {
  /** How far the sender's clock is behind. Unknown unless the sender states its clock, since it may only be late. */
  ms?: number;
  warning: string;
}

/** Finds the senders whose clocks are behind, since their runs and findings would be filed under the past. */
export class SenderClocks {
  private readonly loggedAt = new Map<string, number>();

  constructor(private readonly fleet: { log: Log; now(): number }) {}

  /** Moves each run's times forward by its sender's lag. The sender's own times are kept, and order the events. */
  correctEvents({ items, answer, sender, imported }: Batch, { intakes }: LockedAgents): void {
    if (sender === undefined || imported) return;
    if (sender.sentAt !== undefined) for (const { agent } of intakes.values()) agent.changes.areTimesTrue = true;
    const byRun = new Map<string, BatchItem[]>();
    for (const item of items) {
      const { agent, run = "", time } = item.event;
      const key = `${agent}\n${run}`;
      if (time !== undefined && byRun.get(key)?.push(item) === undefined) byRun.set(key, [item]);
    }
    const now = this.fleet.now();
    const warned = new Set<string>();
    for (const own of byRun.values()) {
      const { index, event: first } = own[0] as BatchItem;
      const latest = own.reduce((max, { event }) => Math.max(max, event.time ?? 0), 0);
      const lag = this.lagOf(first.agent, sender, latest);
      if (lag === undefined) continue;
      if (!warned.has(first.agent)) answer.warnings.push({ index: Math.max(0, index), message: lag.warning });
      warned.add(first.agent);
      if (lag.ms === undefined) continue;
      for (const { event } of own) {
        const { time = latest } = event;
        event.senderTime ??= formatTime(time);
        event.time = Math.min(time + lag.ms, now);
      }
    }
  }

  /** `latest` is the latest time in what the sender sent. The log hears of each sender once an hour. */
  lagOf(name: string, { sentAt }: Sender, latest: number): Lag | undefined {
    const now = this.fleet.now();
    const lag = sentAt === undefined ? doubtedLag(now - latest) : statedLag(now - sentAt, now - latest);
    if (lag && now - (this.loggedAt.get(name) ?? -Infinity) >= HOUR_MS) {
      remember(this.loggedAt, name, now, MAX_LOGGED_SENDERS);
      this.fleet.log.warn({ agent: name }, lag.warning);
    }
    return lag;
  }
}

function statedLag(ms: number, ageMs: number): Lag | undefined {
  // Times that a sender only passes on may be right although its own clock is not.
  if (Math.min(ms, ageMs + MINUTE_MS) < SHORTEST_LAG_MS) return undefined;
  const behind = formatDuration(ms / 1000);
  return { ms, warning: `the sender's clock is ${behind} behind, so its times were moved forward. Set its clock` };
}

function doubtedLag(ageMs: number): Lag | undefined {
  if (!mayBeBehind(ageMs)) return undefined;
  const behind = formatDuration(ageMs / 1000);
  return {
    warning: `the sender's times are ${behind} behind. They were kept, and findings are listed under their arrival. Check its clock, and give times with their zone. If they are only sent late, say so with the Telltale-Sent-At header`,
  };
}
