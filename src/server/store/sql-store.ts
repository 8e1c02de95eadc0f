import type { Revisions } from "./agent-watcher.js";
import type { Database, Work } from "./database.js";
import { readVersion } from "./migrate.js";
import { prune } from "./prune.js";
import * as agents from "./rows/agent-rows.js";
import * as backlog from "./rows/backlog-rows.js";
import { beat, touchClock } from "./rows/clock-row.js";
import { toText } from "./rows/columns.js";
import * as deliveries from "./rows/delivery-rows.js";
import * as entries from "./rows/entry-rows.js";
import { knownEvents } from "./rows/event-id-rows.js";
import * as feedback from "./rows/feedback-rows.js";
import * as findings from "./rows/finding-rows.js";
import * as incidents from "./rows/incident-rows.js";
import * as labels from "./rows/label-rows.js";
import * as leases from "./rows/lease-rows.js";
import * as notices from "./rows/notice-rows.js";
import * as rests from "./rows/rest-rows.js";
import * as runs from "./rows/run-rows.js";
import * as silences from "./rows/silence-rows.js";
import { listSliceValues, SliceIndex } from "./rows/slice-rows.js";
import * as traces from "./rows/trace-rows.js";
import * as triggers from "./rows/trigger-rows.js";
import { type Store, StoreError, type StoreTransaction } from "./store.js";
import type { Queries } from "./tables.js";

/** The store on a database that has been migrated. */
export function sqlStore(database: Database): Store {
  const { reader, watcher } = database;
  const writing = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  /** Starts a write that `close` will wait for. */
  async function whileOpen<Result>(start: () => Promise<Result>): Promise<Result> {
    if (closing) throw new StoreError(`${database.label} is closed.`);
    const result = start();
    writing.add(result);
    return result.finally(() => writing.delete(result));
  }

  function write<Result>(work: Work<Result>): Promise<Result> {
    return whileOpen(() => database.write(work));
  }

  function writeUnderLocks<Result>(names: string[], work: Work<Result>): Promise<Result> {
    return write(async (queries) => {
      // Sorted, so that two such transactions cannot deadlock.
      await database.lock(queries, ...[...new Set(names)].sort());
      return work(queries);
    });
  }

  return {
    transaction: (work, names) =>
      whileOpen(async () => {
        const changes: Revisions = new Map();
        const result = await database.write(async (queries) => {
          const newNotices = new notices.NewNotices(database, queries);
          const result = await work(sqlTransaction(database, queries, changes, newNotices));
          await newNotices.write();
          return result;
        }, names);
        watcher.committed(changes);
        return result;
      }),
    subscribe: (listener) => watcher.subscribe(listener),

    getAgent: (name) => agents.getAgent(reader, name),
    getSnapshot: (name) => agents.getSnapshot(reader, name),
    listAgents: (pick) => agents.listAgents(reader, pick),
    dueAgents: (now, limit) => agents.dueAgents(reader, now, limit),

    nextTrigger: (agent, except) => triggers.nextTrigger(reader, agent, except),
    getReceipt: (agent, id) => triggers.getReceipt(reader, agent, id),

    readEntries: (query) => entries.readEntries(reader, query),
    listEntries: (query) => entries.listEntries(reader, query),
    getRun: async (agent, run) => (await runs.getRuns(reader, agent, [run]))[0],
    listRuns: (query) => runs.listRuns(reader, query),
    countRuns: (filter) => runs.countRuns(reader, filter),
    findParents: (ids) => runs.findParents(reader, ids),
    getFeedback: (agent, ids) => feedback.getFeedback(reader, agent, ids),
    listSliceValues: (agent, field, limit) => listSliceValues(reader, agent, field, limit),
    listFindings: (query) => findings.listFindings(reader, query),
    countFindings: (filter, bucketMs) => findings.countFindings(reader, filter, bucketMs),
    listScores: (agent, query) => agents.listScores(reader, agent, query),

    getIncident: (id) => incidents.getIncident(reader, id),
    listIncidents: (query) => incidents.listIncidents(reader, query),
    listLabels: (query) => labels.listLabels(reader, query),
    listSilences: (now) => silences.listSilences(reader, now),

    listNotices: (query) => notices.listNotices(reader, query),
    noticesAfter: (seq, limit) => notices.noticesAfter(reader, seq, limit),
    claimDeliveries: (claim) => write((queries) => deliveries.claimDeliveries(database, queries, claim)),
    updateDelivery: (id, change) => write((queries) => deliveries.updateDelivery(database, queries, id, change)),
    claimDelivery: (id, claim) => write((queries) => deliveries.claimDelivery(database, queries, id, claim)),
    getDelivery: (id) => deliveries.getDelivery(reader, id),
    hastenDeliveries: (destination, which, now) =>
      write((queries) => backlog.hastenDeliveries(database, queries, destination, which, now)),
    trimDeliveries: (trim) => backlog.trimDeliveries(database, write, trim),
    saveRest: (rest) => write((queries) => rests.saveRest(queries, rest)),
    isBanned: (destination, address, now) => rests.isBanned(reader, destination, address, now),
    countDeliveries: () => backlog.countDeliveries(reader),

    holdSpans: (spans, dueAt) =>
      writeUnderLocks(
        spans.map(({ traceId }) => traces.traceLock(traceId)),
        (queries) => traces.holdSpans(queries, spans, dueAt),
      ),
    dueTraces: (now, limit) => traces.dueTraces(reader, now, limit),

    takeLeases: (holder, names, ms) => leases.takeLeases(database, holder, names, ms),
    releaseLeases: (holder, names) => leases.releaseLeases(database, holder, names),

    beat: (now, longestGapMs) => writeUnderLocks(["clock"], (queries) => beat(queries, now, longestGapMs)),
    prune: (before) => prune((work) => whileOpen(() => database.writeOptimistically(work)), before),
    ping: () =>
      write(async (queries) => {
        await readVersion(database, queries);
        await touchClock(queries);
      }),
    close: () => (closing ??= Promise.allSettled(writing).then(() => database.close())),
  };
}

/** The methods of one transaction. They note in `changes` which agents it saves and deletes. */
function sqlTransaction(
  database: Database,
  queries: Queries,
  changes: Revisions,
  newNotices: notices.NewNotices,
): StoreTransaction {
  const lockAgent = (name: string): Promise<void> => database.lock(queries, `agent ${toText(name)}`);
  // Reads that are asked for together with an agent's lock wait for this, so that they run after the lock's statement.
  let locking = Promise.resolve();
  const slices = new SliceIndex(queries);
  return {
    async lockAgent(name): ReturnType<StoreTransaction["lockAgent"]> {
      locking = lockAgent(name);
      await locking;
      return agents.getAgent(queries, name);
    },
    getSnapshot: (name) => agents.getSnapshot(queries, name),
    async saveAgent(record, snapshot): Promise<void> {
      await agents.saveAgent(queries, record, snapshot);
      changes.set(record.name, record.revision);
    },
    async deleteAgent(name): Promise<void> {
      await lockAgent(name);
      await agents.deleteAgent(queries, name);
      newNotices.forget(name);
      slices.forget();
      changes.set(name, undefined);
    },
    countAgents: () => agents.countAgents(queries),

    knownEvents: (agent, ids) => locking.then(() => knownEvents(queries, agent, ids)),
    addEntries: (added) => entries.addEntries(queries, added),
    lastEntries: (agent, limit) => entries.listEntries(queries, { agent, limit, keep: "newest" }),
    readEntries: (query) => entries.readEntries(queries, query),
    async getRuns(agent, ids): ReturnType<StoreTransaction["getRuns"]> {
      const rows = await locking.then(() => runs.getRuns(queries, agent, ids));
      slices.noteRead(agent, ids, rows);
      return rows;
    },
    listRuns: (query) => runs.listRuns(queries, query),
    listFindings: (query) => findings.listFindings(queries, query),
    deleteFindings: (agent, ids) => findings.deleteFindings(queries, agent, ids),
    findRuns: (ids) => runs.findRuns(queries, ids),
    saveRuns: (saved) => runs.saveRuns(queries, saved).then(() => slices.addRuns(saved)),
    saveFeedback: (given) => feedback.saveFeedback(queries, given),
    saveFindings: (saved, ...rest) =>
      findings.saveFindings(queries, saved, ...rest).then(() => slices.addFindings(saved)),
    addNotices: (added, theirDeliveries) => newNotices.add(added, theirDeliveries),
    addScorePoint: (point) => agents.addScorePoint(queries, point),

    getIncidents: (agent, ids) => incidents.getIncidents(queries, agent, ids),
    saveIncidents: (rows) => incidents.saveIncidents(queries, rows),
    saveLabels: (...given) => labels.saveLabels(queries, ...given),
    async lockSilences(now): ReturnType<StoreTransaction["lockSilences"]> {
      await database.lock(queries, "silences");
      return silences.listSilences(queries, now);
    },
    listSilences: (now) => silences.listSilences(queries, now),
    saveSilence: (row) => silences.saveSilence(queries, row),

    saveTrigger: (trigger) => triggers.saveTrigger(queries, trigger),
    deleteTrigger: (agent, id) => triggers.deleteTrigger(queries, agent, id),
    getReceipt: (agent, id) => triggers.getReceipt(queries, agent, id),
    saveReceipt: (receipt) => triggers.saveReceipt(queries, receipt),

    lockTraces: (traceIds) => database.lock(queries, ...traceIds.map(traces.traceLock).sort()),
    async lockTrace(traceId, maxChars): ReturnType<StoreTransaction["lockTrace"]> {
      await database.lock(queries, traces.traceLock(traceId));
      return traces.getTrace(queries, traceId, maxChars);
    },
    saveTrace: (record) => traces.saveTrace(queries, record),
    releaseSpans: (traceId, spanIds) => traces.releaseSpans(queries, traceId, spanIds),

    holdsLease: (holder, name) => leases.holdsLease(database, queries, holder, name),
  };
}
