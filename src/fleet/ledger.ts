import { Engine } from "../engine/engine.js";
import { openSnapshot } from "../engine/snapshot.js";
import { remember } from "../facts/bounded.js";
import type { Outage } from "../store/records.js";
import type { Store, StoreTransaction } from "../store/store.js";
import type { AgentRules } from "./agent-rules.js";
import type { Changes } from "./changes.js";
import { LockedAgent } from "./locked-agent.js";
import { forgiveOutage } from "./outage.js";

/** A transaction in which agents can be locked and changed. */
export interface Work {
  readonly transaction: StoreTransaction;
  /** Lock agents in the order of their names. One that does not exist yet has no `stored` record. */
  lock(name: string): Promise<LockedAgent>;
  /** Writes the agent with everything that was done to it. Without this, nothing of it is kept. */
  save(agent: LockedAgent): Promise<void>;
}

const MAX_CACHED_ENGINES = 2000;

/** Opens agents' engines from the store, and commits what they did. */
export class Ledger {
  /** An engine is used again only while the store has its revision, so a failed commit or another replica's makes it stale. */
  private readonly cache = new Map<string, { revision: string; engine: Engine }>();
  outage: Outage | undefined;

  constructor(
    private readonly store: Store,
    private readonly rules: AgentRules,
    private readonly now: () => number,
    private readonly onCommit: (changes: Changes) => void,
  ) {}

  async transact<Result>(job: (work: Work) => Promise<Result>): Promise<Result> {
    const saved: Changes[] = [];
    const result = await this.store.transaction((transaction) =>
      job({
        transaction,
        lock: (name) => this.lock(transaction, name),
        save: async (agent) => {
          await agent.save(transaction);
          remember(
            this.cache,
            agent.engine.agent,
            { revision: agent.revision, engine: agent.engine },
            MAX_CACHED_ENGINES,
          );
          saved.push(agent.changes);
        },
      }),
    );
    for (const changes of saved) this.onCommit(changes);
    return result;
  }

  private async lock(transaction: StoreTransaction, name: string): Promise<LockedAgent> {
    const cached = this.cache.get(name);
    this.cache.delete(name);
    const found = await transaction.lockAgent(name, cached?.revision);
    const rules = this.rules.for(name, found?.record.overrides);
    const isCurrent = cached !== undefined && found?.record.revision === cached.revision;
    const engine = isCurrent ? cached.engine : new Engine(name, rules, found && openSnapshot(found.snapshot).state);
    // Every save comes through here, so an agent that was saved since the outage has had it forgiven.
    if (found && this.outage && found.record.updatedAt < this.outage.to) forgiveOutage(engine, this.outage);
    // A process may have brought its own config since the engine was cached.
    engine.runs.rules = engine.health.rules = rules;
    return new LockedAgent(engine, found?.record, this.now());
  }
}
