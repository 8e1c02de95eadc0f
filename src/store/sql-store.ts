import * as agents from "./agent-rows.js";
import { beat, touchClock } from "./clock-row.js";
import { toText } from "./columns.js";
import type { AgentChanges, Database } from "./database.js";
import * as deliveries from "./delivery-rows.js";
import * as entries from "./entry-rows.js";
import * as findings from "./finding-rows.js";
import { readVersion } from "./migrate.js";
import * as notices from "./notice-rows.js";
import { prune } from "./prune.js";
import * as runs from "./run-rows.js";
import type { Store, StoreTransaction } from "./store.js";
import type { Queries } from "./tables.js";
import * as traces from "./trace-rows.js";
import * as triggers from "./trigger-rows.js";

/** The store on a database that has been migrated. */
export function sqlStore(database: Database): Store {
  const { reader } = database;
  const withLocks = <Result>(names: string[], work: (queries: Queries) => Promise<Result>): Promise<Result> =>
    database.write(async (queries) => {
      // Always in the same order, so that two such transactions cannot wait for each other.
      for (const name of [...new Set(names)].sort()) await database.lock(queries, name);
      return work(queries);
    });

  return {
    transaction: (work) => database.write((queries, changes) => work(sqlTransaction(database, queries, changes))),
    subscribe: (listener) => database.subscribe(listener),

    getAgent: (name) => agents.getAgent(reader, name),
    getSnapshot: (name) => agents.getSnapshot(reader, name),
    listAgents: () => agents.listAgents(reader),
    dueAgents: (now, limit) => agents.dueAgents(reader, now, limit),

    nextTrigger: (agent, except) => triggers.nextTrigger(reader, agent, except),

    listEntries: (query) => entries.listEntries(reader, query),
    getRun: async (agent, run) => (await runs.getRuns(reader, agent, [run]))[0],
    listRuns: (query) => runs.listRuns(reader, query),
    countRuns: (filter) => runs.countRuns(reader, filter),
    listFindings: (query) => findings.listFindings(reader, query),
    countFindings: (filter, bucketMs) => findings.countFindings(reader, filter, bucketMs),
    listScores: (agent, query) => agents.listScores(reader, agent, query),

    listNotices: (query) => notices.listNotices(reader, query),
    noticesAfter: (seq, limit) => notices.noticesAfter(reader, seq, limit),
    claimDeliveries: (claim) => withLocks(["deliveries"], (queries) => deliveries.claimDeliveries(queries, claim)),
    updateDelivery: (id, change) =>
      withLocks(["deliveries"], (queries) => deliveries.updateDelivery(queries, id, change)),
    reviveDelivery: (id, now) => withLocks(["deliveries"], (queries) => deliveries.reviveDelivery(queries, id, now)),
    countDeliveries: () => deliveries.countDeliveries(reader),

    holdSpans: (spans, dueAt) =>
      withLocks(
        spans.map(({ traceId }) => lockName("trace", traceId)),
        (queries) => traces.holdSpans(queries, spans, dueAt),
      ),
    dueTraces: (now, limit) => traces.dueTraces(reader, now, limit),

    beat: (now, isReturning) => withLocks(["clock"], (queries) => beat(queries, now, isReturning)),
    prune: (before) => prune(database, before),
    async ping(): Promise<void> {
      await database.write(async (queries) => {
        await readVersion(database, queries);
        await touchClock(queries);
      });
    },
    close: () => database.close(),
  };
}

function sqlTransaction(database: Database, queries: Queries, changes: AgentChanges): StoreTransaction {
  return {
    async lockAgent(name, knownRevision): ReturnType<StoreTransaction["lockAgent"]> {
      await database.lock(queries, lockName("agent", name));
      const record = await agents.getAgent(queries, name);
      if (!record) return undefined;
      if (record.revision === knownRevision) return { record };
      return { record, snapshot: await agents.getSnapshot(queries, name) };
    },
    async saveAgent(record, snapshot): Promise<void> {
      await agents.saveAgent(queries, record, snapshot);
      changes.set(record.name, record.revision);
    },
    async deleteAgent(name): Promise<void> {
      await database.lock(queries, lockName("agent", name));
      await agents.deleteAgent(queries, name);
      changes.set(name, undefined);
    },
    countAgents: () => agents.countAgents(queries),

    knownEventIds: (agent, ids) => entries.knownEventIds(queries, agent, ids),
    addEntries: (added) => entries.addEntries(queries, added),
    getRuns: (agent, ids) => runs.getRuns(queries, agent, ids),
    saveRuns: (saved) => runs.saveRuns(queries, saved),
    saveFindings: (saved, receivedAt) => findings.saveFindings(queries, saved, receivedAt),
    addNotices: (added, theirDeliveries) => notices.addNotices(queries, added, theirDeliveries),
    addScorePoint: (point) => agents.addScorePoint(queries, point),

    saveTrigger: (trigger) => triggers.saveTrigger(queries, trigger),
    deleteTrigger: (agent, id) => triggers.deleteTrigger(queries, agent, id),

    async lockTrace(traceId): ReturnType<StoreTransaction["lockTrace"]> {
      await database.lock(queries, lockName("trace", traceId));
      return traces.getTrace(queries, traceId);
    },
    saveTrace: (record) => traces.saveTrace(queries, record),
    releaseSpans: (traceId, spanIds) => traces.releaseSpans(queries, traceId, spanIds),
  };
}

function lockName(kind: "agent" | "trace", name: string): string {
  return `${kind} ${toText(name)}`;
}
