import type { RunSummary } from "../../core/detectors/signal.js";
import type { IncidentState } from "../../core/engine/incidents/incident.js";
import type { Snapshot } from "../../core/engine/state/snapshot.js";
import type { Finding, Severity } from "../../core/events/finding.js";
import type { SliceFilter } from "../../core/events/slice-filter.js";
import type { FalseAlarmLabel } from "../../guard/client/incident-api.js";
import type { DeliveryChange, QueuedDelivery, Rest } from "../../guard/notify/delivery-queue.js";
import type { Delivery, NoticeRecord } from "../../guard/notify/records.js";
import type { QueuedTrigger } from "../../supervise/queued-trigger.js";
import type {
  AgentRecord,
  Answer,
  Entry,
  Feedback,
  HeldSpan,
  IncidentRow,
  Outage,
  RunRow,
  ScorePoint,
  Sequenced,
  SilenceRow,
  TraceRecord,
  TriggerReceipt,
} from "./records.js";

/**
 * The store cannot be opened, read or written just now. Nothing of the failed transaction was kept, unless the
 * connection was lost in its commit: then either all of it was, or none.
 */
export class StoreError extends Error {
  override readonly name = "StoreError";
}

/** One record cannot be read. The rest of the store still works. */
export class DamagedRecordError extends StoreError {}

/** Whether the error is of the store as a whole, so that work on any other agent would fail too. */
export function isStoreDown(error: unknown): boolean {
  return error instanceof StoreError && !(error instanceof DamagedRecordError);
}

/** Newest first. A page of large rows ends before `limit`. `cursor` is the `next` of the page before; any other is a `RangeError`. */
export interface PageQuery {
  limit: number;
  cursor?: string;
}

/** `countFindings` gives one more than this many counts at most. */
export const MAX_COUNTS = 50_000;

export interface Page<Row> {
  items: Row[];
  next?: string;
}

/** `since` is inclusive and `until` is not. */
export interface TimeRange {
  since?: number;
  until?: number;
}

// In every filter, an empty list matches nothing.

/** A finding is in the slices of its run. */
export interface FindingFilter extends TimeRange, SliceFilter {
  agent?: string;
  run?: string;
  incident?: string;
  types?: string[];
  severities?: Severity[];
}

export interface IncidentFilter extends TimeRange {
  agent?: string;
  states?: IncidentState[];
}

export interface RunFilter extends TimeRange, SliceFilter {
  agent?: string;
  session?: string;
  parent?: string;
  statuses?: RunSummary["status"][];
  /** Only runs whose worst finding has one of these severities. */
  worst?: Severity[];
}

export interface NoticeFilter extends TimeRange {
  agent?: string;
  types?: string[];
  /** Only notices with such a delivery. `suppressed` also finds those that were suppressed as a whole. */
  status?: Delivery["status"];
  /** Only notices with a delivery to this destination, which must then be the one that has the `status`. */
  destination?: string;
  /** Only notices with a lower `seq`. */
  beforeSeq?: number;
}

export interface ListedDelivery extends Delivery {
  /** Set from its claim until the outcome is recorded. */
  isSending?: boolean;
  /** Set if it waits for a try, and its destination's rest ends after `dueAt`. */
  restsUntil?: number;
}

export interface EntryQuery {
  agent: string;
  run?: string;
  types?: string[];
  /** Only entries after this `seq`. */
  after?: number;
  /** The end to read from. */
  keep: "oldest" | "newest";
}

/**
 * Everything in one transaction commits together or not at all. A lock is held until it ends, against all replicas.
 * To rule out deadlocks, take all traces' locks first and in one call, then agents' locks in the order of their names.
 */
export interface StoreTransaction {
  /**
   * Also locks an agent that does not exist yet.
   * `knownEvents` and `getRuns` may be asked for before it has resolved, and are read under the lock all the same.
   */
  lockAgent(name: string): Promise<AgentRecord | undefined>;
  getSnapshot(name: string): Promise<Snapshot | undefined>;
  /** If no snapshot is given, the stored one is kept. */
  saveAgent(record: AgentRecord, snapshot?: Snapshot): Promise<void>;
  /** Also deletes its entries, runs, feedback, findings, incidents, labels, notices, deliveries, scores, triggers and receipts. */
  deleteAgent(name: string): Promise<void>;
  countAgents(): Promise<number>;

  /** Those of the ids that the agent's entries already have, each with its answer, or undefined if it was allowed. */
  knownEvents(agent: string, ids: readonly string[]): Promise<Map<string, Answer | undefined>>;
  /** Gives their stored size in characters. An event id that the agent already has fails the transaction. */
  addEntries(entries: readonly Entry[]): Promise<number>;
  /** Oldest first. */
  lastEntries(agent: string, count: number): Promise<Entry[]>;
  /** These reads are as the store's own, but they see this transaction's writes. */
  readEntries(query: EntryQuery): AsyncIterable<Sequenced<Entry>>;
  getRuns(agent: string, runs: readonly string[]): Promise<RunRow[]>;
  listRuns(query: RunFilter & PageQuery): Promise<Page<RunRow>>;
  listFindings(query: FindingFilter & PageQuery): Promise<Page<Finding>>;
  deleteFindings(agent: string, ids: readonly string[]): Promise<void>;
  /** The runs of any agent with one of these ids. Of an id that many agents use, it gives the 16 that started last. */
  findRuns(runs: readonly string[]): Promise<RunRow[]>;
  /** Inserts or replaces, by agent and run. */
  saveRuns(runs: readonly RunRow[]): Promise<void>;
  /** Keeps the latest by its time for each run, whether or not that run is stored yet. */
  saveFeedback(feedback: readonly Feedback[]): Promise<void>;
  /**
   * Inserts or replaces, by agent and id. A finding without a time, or with a doubted one, is listed at `receivedAt`.
   * One that is replaced keeps its place.
   */
  saveFindings(findings: readonly Finding[], receivedAt: number, isDoubted?: (time: number) => boolean): Promise<void>;
  /** Skips notices and deliveries whose ids are stored already. */
  addNotices(notices: readonly NoticeRecord[], deliveries: readonly Delivery[]): Promise<void>;
  /** Inserts or replaces, by agent and time. */
  addScorePoint(point: ScorePoint): Promise<void>;

  getIncidents(agent: string, ids: readonly string[]): Promise<IncidentRow[]>;
  /** Inserts or replaces, by agent and id. */
  saveIncidents(rows: readonly IncidentRow[]): Promise<void>;
  /** Inserts or replaces, by run and incident, and then deletes all but the agent's latest `keep`. */
  saveLabels(agent: string, labels: readonly FalseAlarmLabel[], markedAt: number, keep: number): Promise<void>;
  listSilences(now: number): Promise<Sequenced<SilenceRow>[]>;
  /** Locks the silences, and gives them as `listSilences` does. Take no other lock in the same transaction. */
  lockSilences(now: number): Promise<Sequenced<SilenceRow>[]>;
  /** Needs the silences' lock. It replaces a row with the same id, and gets a higher `seq` than any before it. */
  saveSilence(row: SilenceRow): Promise<void>;

  /** Needs the agent's lock. A new trigger joins the end of the queue, and one that is saved again keeps its place. */
  saveTrigger(trigger: QueuedTrigger): Promise<void>;
  /** Gives whether it was there. */
  deleteTrigger(agent: string, id: string): Promise<boolean>;
  getReceipt(agent: string, id: string): Promise<TriggerReceipt | undefined>;
  /** Needs the agent's lock. Inserts or replaces, by agent and id. */
  saveReceipt(receipt: TriggerReceipt): Promise<void>;

  /** For a transaction on several traces, which then reads each with `lockTrace`. */
  lockTraces(traceIds: readonly string[]): Promise<void>;
  /**
   * Also locks a trace that does not exist yet. It has no record until one is saved.
   * Its spans come oldest first: as many as fit into `maxChars`, and at least one.
   */
  lockTrace(traceId: string, maxChars?: number): Promise<{ record?: TraceRecord; spans: HeldSpan[]; hasMore?: true }>;
  saveTrace(record: TraceRecord): Promise<void>;
  /** Deletes held spans that have been folded. */
  releaseSpans(traceId: string, spanIds: readonly string[]): Promise<void>;

  /** Whether the holder's lease still runs. If so, nobody else can take it before this transaction ends. */
  holdsLease(holder: string, name: string): Promise<boolean>;
}

/** The server's durable state, which several replicas may share. Every method may throw a `StoreError`. */
export interface Store {
  /**
   * Resolves once the work is durable. Inside `work`, use only `transaction`: the store's own methods may wait for it.
   * Transactions that name the same agent in `agents` commit in the order in which this store was asked for them.
   */
  transaction<Result>(
    work: (transaction: StoreTransaction) => Promise<Result>,
    agents?: readonly string[],
  ): Promise<Result>;
  /**
   * Calls the listener after commits, by any replica, that saved or deleted agents. Another replica's may come up to some
   * seconds later, and several as one. Gives the function that stops it.
   */
  subscribe(listener: (agents: readonly string[]) => void): () => void;

  getAgent(name: string): Promise<AgentRecord | undefined>;
  /** The agent's `tail` has what has happened since. */
  getSnapshot(name: string): Promise<Snapshot | undefined>;
  /** What `pick` gives for each agent, sorted by name and without undefined. Only a page of records is held at once. */
  listAgents<Part = AgentRecord>(pick?: (record: AgentRecord) => Part | undefined): Promise<Part[]>;
  /** The names of agents whose `dueAt` has come, longest due first. */
  dueAgents(now: number, limit: number): Promise<string[]>;

  /** The agent's oldest trigger whose id is not in `except`. */
  nextTrigger(agent: string, except: readonly string[]): Promise<QueuedTrigger | undefined>;
  getReceipt(agent: string, id: string): Promise<TriggerReceipt | undefined>;

  /** It holds only a page at once, so the caller decides how much to keep. */
  readEntries(query: EntryQuery): AsyncIterable<Sequenced<Entry>>;
  /** Oldest first, whichever end the limit keeps. Nothing bounds their size, so requests use `readEntries`. */
  listEntries(query: EntryQuery & { limit: number }): Promise<Sequenced<Entry>[]>;
  getRun(agent: string, run: string): Promise<RunRow | undefined>;
  /** Sorted by `startedAt`, which the time range applies to as well. */
  listRuns(query: RunFilter & PageQuery): Promise<Page<RunRow>>;
  countRuns(filter: RunFilter): Promise<{ status: RunSummary["status"]; count: number }[]>;
  /** Those of the ids that a run of any agent names as its parent. */
  findParents(runs: readonly string[]): Promise<Set<string>>;
  /** The score of each of the runs that has one. */
  getFeedback(agent: string, runs: readonly string[]): Promise<Map<string, number>>;
  /** The values of a field among the agent's runs, each with the latest start of a run that has it, latest first. */
  listSliceValues(agent: string, field: string, limit: number): Promise<{ value: string; seenAt: number }[]>;
  /** Sorted by time. */
  listFindings(query: FindingFilter & PageQuery): Promise<Page<Finding>>;
  /** Counts by type and severity. With `bucketMs`, it also splits time into buckets, and `time` is a bucket's start. */
  countFindings(
    filter: FindingFilter,
    bucketMs?: number,
  ): Promise<{ type: string; severity: Severity; time?: number; count: number }[]>;
  /** The newest `limit` points of the range, oldest first. */
  listScores(agent: string, query: TimeRange & { limit: number }): Promise<ScorePoint[]>;

  getIncident(id: string): Promise<IncidentRow | undefined>;
  /** Sorted by when they were last seen, which the time range applies to as well. */
  listIncidents(query: IncidentFilter & PageQuery): Promise<Page<IncidentRow>>;
  listLabels(query: { agent?: string } & PageQuery): Promise<Page<FalseAlarmLabel>>;
  /** Those that are kept beyond `now`, in the order of their `seq`. */
  listSilences(now: number): Promise<Sequenced<SilenceRow>[]>;

  listNotices(
    query: NoticeFilter & PageQuery,
  ): Promise<Page<Sequenced<NoticeRecord> & { deliveries: ListedDelivery[] }>>;
  /** Oldest first, and fewer than `limit` if they are large. Notices are numbered in the order of their commits, so a follower misses none. */
  noticesAfter(seq: number, limit: number): Promise<Sequenced<NoticeRecord>[]>;
  /**
   * Takes pending deliveries that are due, oldest first and at most `perDestination` of each destination that neither
   * rests nor is in `except`. Each gets one more attempt and is due again at `leaseUntil`, so no other replica takes it
   * before then.
   */
  claimDeliveries(claim: {
    now: number;
    leaseUntil: number;
    perDestination: number;
    except: readonly string[];
  }): Promise<QueuedDelivery[]>;
  /** Claims one pending or dead delivery for a person's Retry, whatever holds it back. Undefined if there is no such one. */
  claimDelivery(id: string, claim: { now: number; leaseUntil: number }): Promise<QueuedDelivery | undefined>;
  getDelivery(id: string): Promise<ListedDelivery | undefined>;
  /**
   * Pass the `attempts` that the claim gave, and the update is ignored if a later claim has taken the delivery or it is
   * no longer pending. That it was sent is always recorded.
   */
  updateDelivery(id: string, change: DeliveryChange & { updatedAt: number; attempts?: number }): Promise<void>;
  /** Makes the destination's pending deliveries due now, apart from any whose try is under way. */
  hastenDeliveries(destination: string, which: "all" | "untried", now: number): Promise<void>;
  /** Makes dead letters of each destination's pending deliveries beyond the newest `keep`, and gives their number. */
  trimDeliveries(trim: { keep: number; reason: string; now: number }): Promise<number>;
  /** Inserts or replaces, by destination and address. */
  saveRest(rest: Rest): Promise<void>;
  isBanned(destination: string, address: string, now: number): Promise<boolean>;
  countDeliveries(): Promise<Record<"pending" | "dead", number>>;

  /** Keeps spans durably, skipping any that are stored already, and makes their traces due by `dueAt` at the latest. */
  holdSpans(spans: readonly HeldSpan[], dueAt: number): Promise<void>;
  dueTraces(now: number, limit: number): Promise<string[]>;

  /**
   * Takes or renews, for `ms` by the database's clock, each lease that is free, has run out or is the holder's already.
   * Gives those of the names that the holder now has. The caller should count `ms` from before it called.
   */
  takeLeases(holder: string, names: readonly string[], ms: number): Promise<Set<string>>;
  /** Ends at once those of the leases that are the holder's. */
  releaseLeases(holder: string, names: readonly string[]): Promise<void>;

  /**
   * Deletes, in short transactions, what was received before `before`: runs with their entries, findings and feedback,
   * those of no run, notices with no pending delivery, scores, and the incidents, silences, receipts, traces and rests
   * that are over. Agents, triggers, labels and unresolved incidents stay.
   */
  prune(before: number): Promise<void>;
  /**
   * Records that a server is running, and gives the latest outage. A gap of more than `longestGapMs` since any
   * server's last beat counts as an outage.
   */
  beat(now: number, longestGapMs: number): Promise<Outage | undefined>;
  /** Throws unless the store can be used. */
  ping(): Promise<void>;
  /** Waits for the transactions that have been asked for. */
  close(): Promise<void>;
}
