import type { Settings } from "../core/config/settings.js";
import type { HealthBand } from "../core/engine/agent/scorecard.js";
import { sealPayload } from "../core/engine/seal.js";
import type { JsonObject } from "../core/events/json.js";
import { maskJson } from "../core/events/secrets/secrets.js";
import type { ProcessState } from "../guard/client/api.js";
import type { JournalLevel } from "./journal.js";
import type { ProcessStatus } from "./process.js";
import type { ProcessError } from "./process-error.js";
import type { QueuedTrigger } from "./queued-trigger.js";

export const MAX_QUEUED = 1000;

/** The engine owns the pause, so `suspended` is never saved: it is `running` while the engine is paused. */
export type Phase = Exclude<ProcessState, "suspended">;

/** What a host keeps of a process, as plain JSON. */
export type ProcessRecord = {
  phase: Phase;
  /** Why the process has failed. */
  reason?: string;
  invocations: number;
  consecutiveFailures: number;
  /** Restarts by the restart policy since the last successful run. */
  restarts: number;
  /** Restarts by self-healing since the process was last healthy. */
  heals: number;
  /** Triggers that are waiting or being run. */
  queued: number;
  deadLetters: number;
  journalLevel: JournalLevel;
  /** When each schedule was last due, or else began, by the schedule's name. */
  lastDue?: Record<string, number>;
  /** The schedule of each queued trigger that has one, by the trigger's id in the queue. */
  scheduled?: Record<string, string>;
  /** The definition of a process that was deployed through the API, and so has no file. */
  deployed?: JsonObject;
  /** The replica that last took the process over. No other replica can save a run or a transition. */
  owner?: string;
  orders?: ControlRequest[];
};

/** A replica's request that the owner of a process start, stop or restart it. */
export type ControlRequest = {
  id: string;
  verb: "start" | "stop" | "restart";
  /** When the requesting replica stops waiting, in Unix milliseconds. */
  until: number;
  outcome?: { refusal?: { code: ProcessError["code"]; message: string } };
};

/** A time at which a schedule was due. */
export interface Firing {
  schedule: string;
  dueAt: number;
}

export interface Transition {
  from: ProcessState;
  to: ProcessState;
  reason?: string;
  notice?: "process.started" | "process.stopped" | "process.failed" | "process.restarted";
}

export interface ProcessChange {
  /** Changes the current record in place, under the host's lock. */
  edit?: (record: ProcessRecord) => void;
  transition?: Transition;
  /** The id of a trigger that leaves the queue. */
  done?: string;
  /** A trigger that keeps its place, with a new count of attempts. */
  again?: QueuedTrigger;
}

export function newRecord(journalLevel: JournalLevel): ProcessRecord {
  const counts = { invocations: 0, consecutiveFailures: 0, restarts: 0, heals: 0, queued: 0, deadLetters: 0 };
  return { phase: "created", ...counts, journalLevel };
}

export function stateOf(phase: Phase, isPaused: boolean): ProcessState {
  return phase === "running" && isPaused ? "suspended" : phase;
}

export function statusOf(
  name: string,
  record: ProcessRecord,
  pauseReason: string | undefined,
  health: HealthBand,
): ProcessStatus {
  const state = stateOf(record.phase, pauseReason !== undefined);
  return {
    name,
    state,
    reason: state === "suspended" ? pauseReason : record.reason,
    invocationCount: record.invocations,
    consecutiveFailures: record.consecutiveFailures,
    queueSize: record.queued,
    deadLetters: record.deadLetters,
    health,
  };
}

export function changed(record: ProcessRecord, { edit, done }: ProcessChange): ProcessRecord {
  const next = { ...record, queued: record.queued - (done === undefined ? 0 : 1) };
  if (done !== undefined && next.scheduled) {
    next.scheduled = Object.fromEntries(Object.entries(next.scheduled).filter(([id]) => id !== done));
  }
  edit?.(next);
  return next;
}

/** Counts a new trigger in the record. If the queue is full, also returns the trigger as a dead letter. */
export function admit(
  record: ProcessRecord,
  { id, trigger: { payload, ...names } }: QueuedTrigger,
  { capture, limits }: Settings,
  firing?: Firing,
): { record: ProcessRecord; deadLetter?: JsonObject } {
  if (record.queued < MAX_QUEUED) {
    const fired = firing && {
      lastDue: { ...record.lastDue, [firing.schedule]: firing.dueAt },
      scheduled: { ...record.scheduled, [id]: firing.schedule },
    };
    return { record: { ...record, ...fired, queued: record.queued + 1 } };
  }
  const reason = `the queue already holds ${MAX_QUEUED} triggers`;
  const deadLetter: JsonObject = { ...(maskJson(names) as JsonObject), reason };
  if (capture !== "none") deadLetter.payload = sealPayload(payload, limits.maxPayloadChars);
  return { record: { ...record, deadLetters: record.deadLetters + 1 }, deadLetter };
}
