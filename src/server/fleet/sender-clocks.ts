import { formatDuration } from "../../core/events/duration.js";
import { formatTime } from "../../core/events/time.js";
import { remember } from "../../core/facts/bounded.js";
import type { Outage } from "../store/records.js";
import type { Batch, BatchItem, Sender } from "./batch.js";
import type { LockedAgents } from "./batch-locks.js";
import type { Log } from "./log.js";

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
/** A shorter lag may be a sender's batching or its retries, and hides nothing from a view of the last hour. */
const SHORTEST_LAG_MS = 30 * MINUTE_MS;
/** Older times from a sender that does not state its clock are taken for a record of the past. */
const LONGEST_GUESSED_LAG_MS = 24 * HOUR_MS;
/** Every time zone that is behind UTC is so by a multiple of this. */
const ZONE_STEP_MS = 30 * MINUTE_MS;
const MAX_LOGGED_SENDERS = 1000;

/** A sender's clock is behind by `ms`. */
export interface Lag {
  ms: number;
  warning: string;
}

/** Finds the senders whose clocks are behind, since their runs and findings would be filed under the past. */
export class SenderClocks {
  private readonly loggedAt = new Map<string, number>();

  constructor(private readonly fleet: { log: Log; outage: Outage | undefined; now(): number }) {}

  /** Moves each agent's times forward by its sender's lag. The sender's own times are kept, and order the events. */
  correctEvents({ items, answer, sender, imported }: Batch, { intakes }: LockedAgents): void {
    if (sender === undefined || imported) return;
    const byAgent = new Map<string, BatchItem[]>();
    for (const item of items) {
      const { agent, time } = item.event;
      if (time !== undefined && byAgent.get(agent)?.push(item) === undefined) byAgent.set(agent, [item]);
    }
    const now = this.fleet.now();
    for (const [agent, own] of byAgent) {
      const latest = own.reduce((max, { event }) => Math.max(max, event.time ?? 0), 0);
      const late = intakes.get(agent)?.agent.noteLateness(now - latest >= SHORTEST_LAG_MS);
      // An agent that was on time, and now sends what happened since, has been cut off. It soon catches up.
      const isCatchingUp = late && latest > (late.heardAt ?? Infinity) - SHORTEST_LAG_MS && now - late.since < HOUR_MS;
      const lag = isCatchingUp && sender.sentAt === undefined ? undefined : this.lagOf(agent, sender, latest);
      if (lag === undefined) continue;
      for (const { event } of own) {
        const { time = latest } = event;
        event.senderTime ??= formatTime(time);
        event.time = Math.min(time + lag.ms, now);
      }
      answer.warnings.push({ index: Math.max(0, own[0]?.index ?? 0), message: lag.warning });
    }
  }

  /** `latest` is the latest time in what the sender sent. The log hears of each sender once an hour. */
  lagOf(name: string, { sentAt }: Sender, latest: number): Lag | undefined {
    const now = this.fleet.now();
    const ms = sentAt === undefined ? this.guessLag(latest, now) : now - sentAt;
    // Times that a sender only passes on may be right although its own clock is not.
    if (Math.min(ms, now - latest + MINUTE_MS) < SHORTEST_LAG_MS) return undefined;
    const advice =
      sentAt === undefined
        ? "Give times with their zone. If they are right and only sent late, say so with the Telltale-Sent-At header"
        : "Set its clock";
    const warning = `the sender's clock is ${formatDuration(ms / 1000)} behind, so its times were moved forward. ${advice}`;
    if (now - (this.loggedAt.get(name) ?? -Infinity) >= HOUR_MS) {
      remember(this.loggedAt, name, now, MAX_LOGGED_SENDERS);
      this.fleet.log.warn({ agent: name }, warning);
    }
    return { ms, warning };
  }

  /** A live sender's latest time is about the present by its clock, unless it had to wait for the server. */
  private guessLag(latest: number, now: number): number {
    const age = now - latest;
    if (age > LONGEST_GUESSED_LAG_MS) return 0;
    // A zone's exact offset moves every batch alike, so the gaps between batches stay true.
    const zoneOffset = Math.round(age / ZONE_STEP_MS) * ZONE_STEP_MS;
    if (Math.abs(age - zoneOffset) <= MINUTE_MS) return zoneOffset;
    const { outage } = this.fleet;
    const hasWaited = outage && now - outage.to < HOUR_MS && latest > outage.from - SHORTEST_LAG_MS;
    return hasWaited ? 0 : age;
  }
}
