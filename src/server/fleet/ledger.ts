import type { Effects } from "../../core/engine/effects.js";
import { Engine } from "../../core/engine/engine.js";
import type { Rules } from "../../core/engine/rules.js";
import type { SavedState } from "../../core/engine/state/saved-state.js";
import { checkSnapshot } from "../../core/engine/state/snapshot.js";
import { messageOf } from "../../core/events/printable.js";
import type { AgentRecord, Outage, Sequenced, SilenceRow } from "../store/records.js";
import { DamagedRecordError, type Store, type StoreTransaction } from "../store/store.js";
import type { AgentRules } from "./agent-rules.js";
import type { Changes } from "./changes.js";
import { type CachedEngine, EngineCache } from "./engine-cache.js";
import { LockedAgent } from "./locked-agent.js";
import { leadsTo, playTail } from "./tail.js";

/** A transaction in which agents can be locked and changed. */
export interface Work {
  readonly transaction: StoreTransaction;
  /** Lock agents in the order of their names, to avoid deadlocks. An agent that does not exist yet has no `stored` record. */
  lock(name: string): Promise<LockedAgent>;
  /** Writes the agent with everything that was done to it. Without this, nothing of it is kept. */
  save(agent: LockedAgent): Promise<void>;
}

type Job<Result> = (work: Work) => Promise<Result>;

/** Opens agents' engines from the store, and commits what they did. */
export class Ledger {
  private readonly cache = new EngineCache();
  outage: Outage | undefined;
  /** As they were last read. */
  silences: readonly Sequenced<SilenceRow>[] = [];

  constructor(
    private readonly store: Store,
    private readonly rules: AgentRules,
    private readonly now: () => number,
    private readonly hooks: { beforeWork(): Promise<void>; onCommit(changes: Changes): void },
  ) {}

  /** Jobs that name the same agent in `agents` commit in the order in which they were asked for. */
  async transact<Result>(job: Job<Result>, agents?: readonly string[]): Promise<Result> {
    await this.hooks.beforeWork();
    const { result, saved, untouched } = await this.store.transaction(async (transaction) => {
      const saved: { changes: Changes; cached: CachedEngine }[] = [];
      const untouched: CachedEngine[] = [];
      const locked: LockedAgent[] = [];
      const result = await job({
        transaction,
        lock: async (name) => {
          const agent = await this.lock(transaction, name);
          locked.push(agent);
          return agent;
        },
        save: async (agent) => {
          const cached = { engine: agent.engine, record: await agent.save(transaction), isCommitted: false };
          // The engine is cached before the commit, since the next transaction may get the lock before this one hears of it.
          this.cache.put(cached);
          saved.push({ changes: agent.changes, cached });
        },
      });
      for (const { engine, stored, isUntouched } of locked) {
        // The record may have been written by another transaction that shares this commit, and may fail with it.
        if (stored && isUntouched) untouched.push({ engine, record: stored, isCommitted: false });
      }
      for (const cached of untouched) this.cache.put(cached);
      return { result, saved, untouched };
    }, agents);
    for (const cached of untouched) cached.isCommitted = true;
    for (const { changes, cached } of saved) {
      cached.isCommitted = true;
      this.hooks.onCommit(changes);
    }
    return result;
  }

  private async lock(transaction: StoreTransaction, name: string): Promise<LockedAgent> {
    const record = await transaction.lockAgent(name);
    const cached = this.cache.take(name);
    const rules = this.rules.for(name, record?.overrides);
    if (record === undefined) {
      // Another replica may have just made a silence, and could not tell an agent that did not exist.
      const silences = await transaction.listSilences(this.now());
      return new LockedAgent(new Engine(name, rules), undefined, this.now(), silences);
    }
    const { engine, news } = await openEngine(transaction, record, rules, cached);
    const agent = new LockedAgent(engine, record, this.now(), this.silences);
    for (const effects of news) agent.takeNews(effects);
    // Every save passes here, so an agent that was saved after the outage has already been told of it.
    if (this.outage && record.updatedAt < this.outage.to) agent.apply({ command: "outage", ...this.outage });
    return agent;
  }
}

export async function readSnapshot(transaction: Pick<Store, "getSnapshot">, name: string): Promise<SavedState> {
  const refuse = (cause: unknown): never => {
    const message = `The state of the agent "${name}" cannot be read, so delete the agent or restore a backup`;
    throw new DamagedRecordError(`${message}. ${messageOf(cause)}`, { cause });
  };
  const snapshot = await transaction.getSnapshot(name).catch((error) => {
    if (error instanceof DamagedRecordError) refuse(error);
    throw error;
  });
  try {
    return checkSnapshot(snapshot);
  } catch (error) {
    return refuse(error);
  }
}

/** An engine in memory needs only what other replicas have added since, unless one of them took a snapshot. */
async function openEngine(
  transaction: StoreTransaction,
  { name, revision, tail }: AgentRecord,
  rules: Rules,
  cached: CachedEngine | undefined,
): Promise<{ engine: Engine; news: Effects[] }> {
  const isUsable = cached?.record.revision === revision || (cached?.isCommitted && leadsTo(cached.record.tail, tail));
  const known = isUsable ? cached : undefined;
  const engine = known?.engine ?? new Engine(name, rules, { saved: await readSnapshot(transaction, name) });
  // A process may have brought its own config since the engine was cached.
  if (engine.rules !== rules) engine.apply({ command: "configure", rules });
  const from = { entries: known?.record.tail.entries ?? 0, ticks: known?.record.tail.ticks.length ?? 0 };
  const entries = tail.entries > from.entries ? await transaction.lastEntries(name, tail.entries - from.entries) : [];
  return { engine, news: playTail(engine, tail, from, entries) };
}
