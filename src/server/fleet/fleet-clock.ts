import { messageOf } from "../../core/events/printable.js";
import { isStoreDown, type Store } from "../store/store.js";
import { isMigrated } from "./agent-notes.js";
import type { AgentRules } from "./agent-rules.js";
import type { Silences } from "./incidents/silences.js";
import type { Leases } from "./leases.js";
import type { Ledger } from "./ledger.js";
import type { Log } from "./log.js";
import { RepeatingJob } from "./repeating-job.js";

const CLOCK_LEASE = "clock";
const CLOCK_MS = 1000;
const BEAT_MS = 5000;
/** A shorter gap since the last beat only means that another replica is at work. */
const SHORTEST_OUTAGE_MS = 2 * BEAT_MS;
/** A server that has not beaten for this long was frozen or asleep, or its store hung. Mere load causes shorter gaps. */
const LONGEST_PAUSE_MS = 30_000;
const AGENTS_PER_TICK = 500;

/** What the clock needs of the fleet. */
interface ClockedFleet {
  store: Store;
  rules: AgentRules;
  log: Log;
  leases: Leases;
  silences: Silences;
  now(): number;
  watch(name: string): Promise<boolean>;
}

/** Finds the agents that have gone silent, and keeps the server's own outages from counting as their silence. */
export class FleetClock {
  private readonly job: RepeatingJob;
  /** Absent before the first beat, and after one that failed. */
  private lastBeatAt: number | undefined;
  private hasMissedBeat = false;
  /** When the last beat that succeeded began, by the machine's clock, which a caller that moves time does not move. */
  private lastAliveAt = Number.POSITIVE_INFINITY;
  private catchingUp: Promise<void> | undefined;
  /** The config may have changed since the agents were last saved, so each is looked at once after a start. */
  private unseen: string[] = [];
  /** Agents that the config expects, and that are not watched yet or have been deleted here. */
  private readonly unwatched = new Set<string>();

  constructor(
    private readonly fleet: ClockedFleet,
    private readonly ledger: Ledger,
  ) {
    this.job = new RepeatingJob("the clock", CLOCK_MS, () => this.tick(fleet.leases.holds(CLOCK_LEASE)), fleet.log);
  }

  async start(): Promise<void> {
    await this.beat();
    await this.fleet.silences.refresh();
    for (const name of this.fleet.rules.expected) this.unwatched.add(name);
    await this.watchExpected();
    const records = await this.fleet.store.listAgents((record) => ({ name: record.name, isOld: isMigrated(record) }));
    this.unseen = records.flatMap(({ name, isOld }) => (isOld ? [] : name));
    // What an earlier release stored of an agent would mislead, so it is judged before any request reads it.
    for (const { name } of records.filter(({ isOld }) => isOld)) await this.judge(name, false);
    await this.fleet.leases.want(CLOCK_LEASE);
    this.job.start();
  }

  async stop(): Promise<void> {
    await this.job.stop();
    await this.fleet.leases.release([CLOCK_LEASE]);
  }

  /** Learns of an outage before any other work. An agent that was saved first would be blamed for the silence. */
  async catchUp(): Promise<void> {
    if (!this.hasMissedBeat && !this.wasAway) return;
    this.catchingUp ??= this.beat().finally(() => (this.catchingUp = undefined));
    await this.catchingUp;
  }

  noteRemoved(name: string): void {
    if (this.fleet.rules.expected.includes(name)) this.unwatched.add(name);
  }

  /**
   * Lets time pass for the agents that are due. Each is judged by the server's clock alone. A replica that does not
   * own the clock looks only at those that it has not seen since its start.
   */
  async tick(ownsClock: boolean): Promise<void> {
    await this.beat();
    await this.fleet.silences.refresh();
    await this.watchExpected();
    const due = ownsClock ? await this.fleet.store.dueAgents(this.fleet.now(), AGENTS_PER_TICK) : [];
    const fresh = this.unseen.splice(0, AGENTS_PER_TICK);
    for (const name of new Set([...due, ...fresh])) {
      if (this.job.isStopped) return;
      await this.judge(name, fresh.includes(name)).catch((error) => {
        this.unseen.push(...fresh);
        throw error;
      });
      // A store that answers at once would otherwise keep requests waiting until every agent is done.
      await new Promise((resolve) => setImmediate(resolve));
    }
    await this.fleet.silences.spread();
  }

  /** It throws only if the store as a whole is down. */
  private async judge(name: string, isUnseen: boolean): Promise<void> {
    try {
      await this.ledger.transact(async (work) => {
        const agent = await work.lock(name);
        // The clock's previous owner may have ticked this agent since the list was read.
        if (agent.stored === undefined || (agent.stored.dueAt > this.fleet.now() && !isUnseen)) return;
        agent.tick(this.fleet.rules.expected.includes(name));
        await work.save(agent);
      });
    } catch (error) {
      if (isStoreDown(error)) throw error;
      this.fleet.log.error({ agent: name, cause: messageOf(error) }, "the clock could not judge an agent");
    }
  }

  private async watchExpected(): Promise<void> {
    for (const name of this.unwatched) {
      await this.fleet.watch(name).catch((error) => {
        if (isStoreDown(error)) throw error;
        this.fleet.log.error({ agent: name, cause: messageOf(error) }, "an expected agent cannot be watched");
      });
      this.unwatched.delete(name);
    }
  }

  private get wasAway(): boolean {
    return Date.now() - this.lastAliveAt > LONGEST_PAUSE_MS;
  }

  private async beat(): Promise<void> {
    const now = this.fleet.now();
    const aliveAt = Date.now();
    const lastBeatAt = this.wasAway ? undefined : this.lastBeatAt;
    if (lastBeatAt !== undefined && now - lastBeatAt < BEAT_MS) return;
    this.lastBeatAt = undefined;
    try {
      this.ledger.outage = await this.fleet.store.beat(now, lastBeatAt === undefined ? SHORTEST_OUTAGE_MS : Infinity);
      this.lastBeatAt = now;
      this.lastAliveAt = aliveAt;
    } finally {
      this.hasMissedBeat = this.lastBeatAt === undefined;
    }
  }
}
