import type { Generated, Kysely } from "kysely";
import type { RunSummary } from "../../core/detectors/signal.js";
import type { IncidentState } from "../../core/engine/incidents/incident.js";
import type { Severity } from "../../core/events/finding.js";
import type { Delivery } from "../../guard/notify/records.js";

// A `body` is a record as JSON. The columns beside it are those that queries need, with free text escaped by `toText`.

interface Listed {
  seq: Generated<number>;
  agent: string;
  body: string;
}

export interface Tables {
  telltale_schema: { version: number };
  /** Named values about the store as a whole, such as the time of a server's last beat. */
  marks: { name: string; body: string };
  leases: { name: string; holder: string; ends_at: number };
  agents: { name: string; revision: string; due_at: number; tail_since: number | null; body: string };
  snapshots: { agent: string; body: string };
  /** Each row is a `Chunk`. `milestone` is the type of its last entry, unless that is a routine one. */
  entries: Listed & { run: string | null; milestone: string | null; received_at: number };
  /** The ids of the stored events. `answer` is an `Answer` as JSON, or null for an event that was allowed. */
  event_ids: { agent: string; id: string; answer: string | null };
  runs: Listed & {
    run: string;
    session: string | null;
    parent: string | null;
    status: RunSummary["status"];
    worst: Severity | null;
    started_at: number;
    received_at: number;
  };
  findings: Listed & {
    id: string;
    run: string | null;
    type: string;
    severity: Severity;
    incident: string | null;
    found_at: number;
    received_at: number;
  };
  /** A row for each value of a run, and again for each of its findings. `row_seq` is the `seq` in the table `list`. */
  slices: {
    run_seq: number;
    list: "runs" | "findings";
    row_seq: number;
    field: string;
    value: string;
    agent: string;
    listed_at: number;
  };
  /** The distinct values in `slices`. `value` may be a hash, and `shown` is as the run has it. */
  slice_values: { agent: string; field: string; value: string; shown: string; seen_at: number };
  feedback: { agent: string; run: string; score: number; given_at: number; received_at: number };
  incidents: Listed & { id: string; state: IncidentState; seen_at: number; received_at: number };
  labels: Listed & { run: string; incident: string; marked_at: number };
  silences: { seq: Generated<number>; id: string; kept_until: number; body: string };
  triggers: Listed & { id: string };
  receipts: { agent: string; id: string; kept_until: number; body: string };
  scores: Listed & { scored_at: number };
  /** `has_dead` is 1 when a delivery of it is dead, and so on, so that an index can find such notices. */
  notices: Listed & {
    id: string;
    type: string;
    created_at: number;
    withheld: 0 | 1;
  } & Record<`has_${Delivery["status"]}`, number>;
  deliveries: {
    seq: Generated<number>;
    id: string;
    notice_id: string;
    destination: string;
    status: Delivery["status"];
    reason: string | null;
    attempts: number;
    attempts_before_retry: Generated<number>;
    is_sending: Generated<number>;
    due_at: number;
    updated_at: number;
  };
  /** Each row is a `Rest`. `address` is empty if it holds for the whole destination. */
  rests: { destination: string; address: string; ends_at: number };
  /** `body` is the state. It is null while the trace has spans and has never been saved. */
  traces: { trace_id: string; due_at: number | null; updated_at: number; body: string | null };
  spans: { seq: Generated<number>; trace_id: string; span_id: string; received_at: number; body: string };
}

/** A connection or a transaction. */
export type Queries = Kysely<Tables>;
