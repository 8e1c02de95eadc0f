import type { CheckedConfig } from "../../core/config/parse-config.js";
import type { Settings } from "../../core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import type { Detector } from "../../core/detectors/detector.js";
import { Engine } from "../../core/engine/engine.js";
import { excerpt } from "../../core/events/excerpt.js";
import type { Finding } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import { messageOf } from "../../core/events/printable.js";
import { remember } from "../../core/facts/bounded.js";
import type { IngestAnswer } from "../../guard/client/api.js";
import type { NoticeRecord } from "../../guard/notify/records.js";
import type { ProcessRecord } from "../../supervise/process-record.js";
import type { AgentRecord, Outage } from "../store/records.js";
import type { Store } from "../store/store.js";
import { AgentRules } from "./agent-rules.js";
import { type IngestOptions, readBatch } from "./batch.js";
import { lockAgents } from "./batch-locks.js";
import type { Changes } from "./changes.js";
import { FleetClock } from "./fleet-clock.js";
import { FleetError, noSuchAgent } from "./fleet-error.js";
import { Silences } from "./incidents/silences.js";
import { foldBatch } from "./ingest.js";
import { Leases } from "./leases.js";
import { Ledger, readSnapshot, type Work } from "./ledger.js";
import type { LockedAgent } from "./locked-agent.js";
import type { Log } from "./log.js";
import { RepeatingJob } from "./repeating-job.js";
import { SenderClocks } from "./sender-clocks.js";
import { isLarge } from "./tail.js";
import { withoutSecrets } from "./views/shown-config.js";

export interface FleetOptions {
  store: Store;
  config: CheckedConfig;
  log: Log;
  /** The built-in ones and the user's own. */
  detectors?: readonly Detector[];
  now?: () => number;
}

const GOOD_NEWS = [
  "health.recovered",
  "health.healthy",
  "process.started",
  "process.resumed",
  "incident.acknowledged",
  "incident.resolved",
];
const PRUNE_MS = 3_600_000;
const REPEAT_WARNING_MS = 3_600_000;
const MAX_REMEMBERED_WARNINGS = 1000;
/** Batches that may wait for the store. More would only time out. */
const MAX_WAITING_BATCHES = 256;

/** The server's core: every agent's engine, kept in a store that several replicas may share. It knows no HTTP. */
export class Fleet {
  readonly store: Store;
  readonly rules: AgentRules;
  readonly log: Log;
  readonly now: () => number;
  readonly leases: Leases;
  readonly silences: Silences;
  readonly senderClocks: SenderClocks;
  private readonly ledger: Ledger;
  private readonly listeners = new Set<(notice: NoticeRecord) => unknown>();
  private readonly saveListeners = new Set<(record: AgentRecord) => unknown>();
  private readonly deliveryListeners: (() => void)[] = [];
  private readonly warnedAt = new Map<string, number>();
  private readonly clock: FleetClock;
  private readonly pruning: RepeatingJob;
  private waitingBatches = 0;

  constructor({ store, config, log, detectors = BUILT_IN_DETECTORS, now = () => Date.now() }: FleetOptions) {
    this.store = store;
    this.rules = new AgentRules(config, detectors);
    this.log = log;
    this.now = now;
    this.leases = new Leases(store, this.settings.server.lease * 1000, log);
    this.ledger = new Ledger(store, this.rules, now, {
      beforeWork: () => this.clock.catchUp(),
      onCommit: (changes) => this.publish(changes),
    });
    this.senderClocks = new SenderClocks(this);
    this.silences = new Silences(this, this.ledger);
    this.clock = new FleetClock(this, this.ledger);
    const pruneMs = Math.min(PRUNE_MS, this.settings.server.retention * 1000);
    this.pruning = new RepeatingJob("retention", pruneMs, () => this.prune(), log);
  }

  get settings(): Settings {
    return this.rules.shared;
  }

  /** The latest time in which no replica could take events. */
  get outage(): Outage | undefined {
    return this.ledger.outage;
  }

  /** Starts to watch the agents that the config expects, and starts the clock. */
  async start(): Promise<void> {
    await this.clock.start();
    this.pruning.start();
  }

  async stop(): Promise<void> {
    await Promise.all([this.clock.stop(), this.pruning.stop()]);
  }

  /** Hears what this replica announces, once it is durable. Gives the function that stops listening. */
  onNotice(listener: (notice: NoticeRecord) => unknown): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Hears of every agent that this replica saves, before the notices that came with it. */
  onSave(listener: (record: AgentRecord) => unknown): () => void {
    this.saveListeners.add(listener);
    return () => void this.saveListeners.delete(listener);
  }

  /** Hears when this replica has stored something to deliver. */
  onDeliveries(listener: () => void): void {
    this.deliveryListeners.push(listener);
  }

  /** Resolves once the whole batch is durable. An `Error` among the inputs stands for a line that could not be parsed. */
  async ingest(inputs: readonly unknown[], options: IngestOptions = {}): Promise<IngestAnswer> {
    return this.whenThereIsRoom(async () => {
      const batch = readBatch(inputs, this.settings, this.now(), options);
      const fold = async (work: Work): Promise<boolean> => {
        const locked = await lockAgents(work, batch, this.settings, { canStartAgain: true });
        if (locked === undefined) return false;
        this.senderClocks.correctEvents(batch, locked);
        await foldBatch(work, batch, locked);
        return true;
      };
      for (let isDone = batch.items.length === 0; !isDone; )
        isDone = await this.ledger.transact(fold, [...batch.agents]);
      return batch.answer;
    });
  }

  /** Runs a write for a sender, unless too many are waiting for the store already. */
  async whenThereIsRoom<Result>(write: () => Promise<Result>): Promise<Result> {
    if (this.waitingBatches >= MAX_WAITING_BATCHES) {
      throw new FleetError("overloaded", "Too many batches are waiting for the store. Send this one again shortly.");
    }
    this.waitingBatches++;
    try {
      return await write();
    } finally {
      this.waitingBatches--;
    }
  }

  /** A transaction for work that ends in events, such as folding a trace's spans. Call `ingest` at most once. */
  transact<Result>(
    job: (
      transaction: Work["transaction"],
      ingest: (inputs: readonly unknown[]) => Promise<IngestAnswer>,
    ) => Promise<Result>,
  ): Promise<Result> {
    return this.ledger.transact((work) =>
      job(work.transaction, (inputs) => this.ingestWithin(work, inputs, { unanswered: true })),
    );
  }

  /** Registers an agent before its first event, with an optional config change. Gives false if it was there already. */
  watch(name: string, change?: unknown, process?: ProcessRecord): Promise<boolean> {
    return this.ledger.transact(async (work) => {
      const agent = await work.lock(name);
      if (agent.stored) return false;
      const { maxAgents } = this.settings.server;
      if ((await work.transaction.countAgents()) >= maxAgents) {
        throw new FleetError("conflict", `The server already has ${maxAgents} agents (server.maxAgents).`);
      }
      agent.command({ command: "watch", time: this.now() });
      if (change !== undefined) this.override(agent, this.rules.change(name, {}, change));
      if (process) agent.process = process;
      await work.save(agent);
      return true;
    });
  }

  /** Pausing a paused agent changes nothing, and neither does resuming a running one. */
  pause(name: string, reason = "paused by a person"): Promise<void> {
    return this.change(name, (agent) => {
      agent.command({ command: "pause", time: this.now(), reason });
    });
  }

  resume(name: string): Promise<void> {
    return this.change(name, (agent) => agent.command({ command: "resume", time: this.now() }));
  }

  /** Since the list was last cleared, oldest first. */
  async anomalies(name: string): Promise<Finding[]> {
    const record = await this.store.getAgent(name);
    if (record === undefined) throw noSuchAgent(name);
    // A large snapshot is slow to read, and may lack the latest anomalies.
    if (isLarge(record.tail))
      return this.ledger.transact(async (work) => (await work.lock(name)).engine.view.anomalies());
    const saved = await readSnapshot(this.store, name);
    return new Engine(name, this.rules.for(name, record.overrides), { saved }).view.anomalies();
  }

  /** Empties the agent's list of anomalies, and gives how many there were. */
  clearAnomalies(name: string): Promise<number> {
    return this.change(name, (agent) => {
      const cleared = agent.engine.view.anomalies().length;
      agent.command({ command: "clear", time: this.now() }, { cleared });
      return cleared;
    });
  }

  /** Applies a change such as `{ health: { stuckThreshold: 4 } }` at once. `null` resets a key. A wrong one throws a `ConfigError`. */
  configure(name: string, change: unknown): Promise<void> {
    return this.change(name, (agent) => this.override(agent, this.rules.change(name, agent.overrides, change)));
  }

  /** Goes back to the config file. */
  resetConfig(name: string): Promise<void> {
    return this.change(name, (agent) => this.override(agent, {}));
  }

  /** Deletes the agent. If the config expects it, it is watched again from the next tick. */
  async remove(name: string): Promise<void> {
    await this.store.transaction(async (transaction) => {
      if (!(await transaction.lockAgent(name))) throw noSuchAgent(name);
      await transaction.deleteAgent(name);
    });
    this.clock.noteRemoved(name);
  }

  /** Changes an agent that exists, after folding its `events`, all in one transaction. */
  edit<Result>(
    name: string,
    events: readonly unknown[],
    job: (agent: LockedAgent, transaction: Work["transaction"]) => Promise<Result> | Result,
  ): Promise<Result> {
    return this.ledger.transact(async (work) => {
      const agent = await work.lock(name);
      if (agent.stored === undefined) throw noSuchAgent(name);
      // The agent is saved once, below.
      const held: Work = {
        ...work,
        lock: async (other) => (other === name ? agent : work.lock(other)),
        save: async (other) => (other === agent ? undefined : work.save(other)),
      };
      // The guard beside the process has stated each verdict that was given.
      await this.ingestWithin(held, events, { unanswered: true });
      const result = await job(agent, work.transaction);
      await work.save(agent);
      return result;
    });
  }

  /** One round of the clock, for a caller that moves time itself. */
  tick(): Promise<void> {
    return this.clock.tick(true);
  }

  prune(): Promise<void> {
    return this.store.prune(this.now() - this.settings.server.retention * 1000);
  }

  private async ingestWithin(work: Work, inputs: readonly unknown[], options: IngestOptions): Promise<IngestAnswer> {
    const batch = readBatch(inputs, this.settings, this.now(), options);
    const locked = await lockAgents(work, batch, this.settings, { canStartAgain: false });
    if (locked) await foldBatch(work, batch, locked);
    return batch.answer;
  }

  private override(agent: LockedAgent, overrides: JsonObject): void {
    agent.configure(overrides, this.rules.for(agent.engine.agent, overrides), { overrides: withoutSecrets(overrides) });
    // What was not due under the old config may be overdue under the new one.
    agent.tick(false);
  }

  private change<Result>(name: string, edit: (agent: LockedAgent) => Result): Promise<Result> {
    return this.edit(name, [], edit);
  }

  /** Every run of an agent may give the same warning, which would drown the rest of the log. */
  private warn(agent: string | undefined, message: string): void {
    const [key, now] = [`${agent}\n${message}`, this.now()];
    if (now - (this.warnedAt.get(key) ?? -Infinity) < REPEAT_WARNING_MS) return;
    remember(this.warnedAt, key, now, MAX_REMEMBERED_WARNINGS);
    this.log.warn({ agent }, message);
  }

  private publish({ saved, announced, faults, warnings, hasDeliveries }: Changes): void {
    if (saved) for (const listener of this.saveListeners) listener(saved);
    if (hasDeliveries) for (const listener of this.deliveryListeners) listener();
    for (const { detector, error } of faults.slice(0, 3)) {
      this.log.error({ detector, cause: excerpt(messageOf(error)) }, "a detector failed");
    }
    for (const message of warnings) this.warn(saved?.name, message);
    for (const notice of announced) {
      const { type, agent, data } = notice;
      const isGoodNews = GOOD_NEWS.includes(type);
      this.log[isGoodNews ? "info" : "warn"]({ event: type, agent, data }, type);
      for (const listener of this.listeners) void this.tell(listener, notice);
    }
  }

  private async tell(listener: (notice: NoticeRecord) => unknown, notice: NoticeRecord): Promise<void> {
    try {
      await listener(structuredClone(notice));
    } catch (error) {
      this.log.error({ event: notice.type, cause: messageOf(error) }, "a listener failed");
    }
  }
}
