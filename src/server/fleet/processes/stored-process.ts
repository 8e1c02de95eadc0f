import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../../core/config/settings.js";
import type { HealthBand, Scorecard } from "../../../core/engine/agent/scorecard.js";
import type { Attribution, Incident, IncidentAct } from "../../../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../../../core/engine/incidents/silence-request.js";
import type { Silence } from "../../../core/engine/incidents/silences.js";
import type { Finding } from "../../../core/events/finding.js";
import type { JournalEntry, ProcessState } from "../../../guard/client/api.js";
import type { JournalQuery } from "../../../guard/client/queries.js";
import type { ProcessControl, ProcessHealth } from "../../../supervise/backend.js";
import type { ProcessStatus } from "../../../supervise/process.js";
import { ProcessError } from "../../../supervise/process-error.js";
import {
  admit,
  type ControlRequest,
  type Firing,
  type ProcessRecord,
  stateOf,
  statusOf,
} from "../../../supervise/process-record.js";
import type { QueuedTrigger } from "../../../supervise/queued-trigger.js";
import { readTrigger } from "../../../supervise/read-trigger.js";
import { checkAcceptsTriggers, checkTransition, hasStarted, queueIsFull } from "../../../supervise/transitions.js";
import type { AgentRecord, TriggerReceipt } from "../../store/records.js";
import type { StoreTransaction } from "../../store/store.js";
import { notesOf } from "../agent-notes.js";
import type { Fleet } from "../fleet.js";
import { noSuchAgent } from "../fleet-error.js";
import { actOnIncident } from "../incidents/incident-acts.js";
import type { LockedAgent } from "../locked-agent.js";
import { FleetViews } from "../views/views.js";
import type { IdempotencyKey } from "./idempotency-key.js";

const POLL_MS = 100;
/** How long to wait for a takeover and for runs to end, on top of the lease of an owner that may have died. */
const PATIENCE_MS = 20_000;

/** A process as any replica can see and steer it, through the store alone. Starts and stops are left to its owner. */
export class StoredProcess implements ProcessControl, ProcessHealth {
  readonly name: string;
  /** The process has been deleted. Another agent may have its name by now. */
  isGone = false;
  private reading: Promise<unknown> = Promise.resolve();

  /** `onRecord` is called whenever `stored` has been replaced. */
  constructor(
    private readonly fleet: Fleet,
    public stored: AgentRecord,
    private readonly onRecord: () => void = () => {},
  ) {
    this.name = stored.name;
  }

  get record(): ProcessRecord {
    return notesOf(this.stored).process as ProcessRecord;
  }

  get settings(): Settings {
    return this.fleet.rules.for(this.name, this.stored.overrides).settings;
  }

  get band(): HealthBand {
    return this.settings.healthScorecard.enabled ? this.stored.reading.scorecard.status : "healthy";
  }

  /** Takes a record that this replica has just saved or read. */
  hear(stored: AgentRecord | undefined): void {
    this.isGone ||= stored?.createdAt !== this.stored.createdAt || notesOf(stored).process === undefined;
    if (this.isGone || stored === undefined || stored.revision === this.stored.revision) return;
    this.stored = stored;
    this.onRecord();
  }

  refresh(): Promise<void> {
    const read = this.reading.then(async () => {
      const before = this.stored;
      const stored = await this.fleet.store.getAgent(this.name);
      // A record that arrived during the read may be newer than the one that was read.
      if (this.stored === before) this.hear(stored);
    });
    this.reading = read.catch(() => {});
    return read;
  }

  /** Waits for the condition. Gives false if it does not hold within the time that a takeover and a stop can take. */
  async until(condition: () => boolean, patienceMs = this.fleet.leases.ms + PATIENCE_MS): Promise<boolean> {
    const deadline = performance.now() + patienceMs;
    for (; ; await sleep(POLL_MS)) {
      await this.refresh();
      if (this.isGone) throw noSuchAgent(this.name);
      if (condition()) return true;
      if (performance.now() > deadline) return false;
    }
  }

  status(): ProcessStatus {
    return statusOf(this.name, this.record, this.stored.reading.pauseReason, this.band);
  }

  start(): Promise<void> {
    return this.requestOfOwner("start");
  }

  async stop(ifStarted = false): Promise<void> {
    await this.refresh();
    if (!ifStarted || hasStarted(this.status().state)) await this.requestOfOwner("stop");
  }

  restart(): Promise<void> {
    return this.requestOfOwner("restart");
  }

  suspend(reason: string): Promise<void> {
    return this.edit((agent) => {
      checkTransition(this.name, stateIn(agent), "suspend");
      agent.command({ command: "pause", time: this.fleet.now(), reason });
    });
  }

  resume(): Promise<void> {
    return this.edit((agent) => {
      checkTransition(this.name, stateIn(agent), "resume");
      agent.command({ command: "resume", time: this.fleet.now() });
    });
  }

  async inject(input: unknown, defaultType: string): Promise<string> {
    return (await this.accept(readTrigger(input, defaultType))).trigger_id;
  }

  /** Queues the trigger, unless one with the same key was queued before. The agent's lock decides between two. */
  async accept(trigger: QueuedTrigger["trigger"], key?: IdempotencyKey): Promise<TriggerReceipt["answer"]> {
    const { name } = this;
    const accepted = await this.edit(async (agent, transaction) => {
      const earlier = await key?.earlierAnswer(transaction);
      if (earlier) return earlier;
      checkAcceptsTriggers(name, stateIn(agent));
      if (!(await enqueue(agent, transaction, trigger))) return undefined;
      const answer = { name, trigger_id: trigger.trigger_id, queue_size: processIn(agent).queued };
      await key?.remember(transaction, answer);
      return answer;
    });
    if (accepted) return accepted;
    const refusal = queueIsFull(name);
    this.fleet.log.error({ agent: name }, refusal.message);
    throw refusal;
  }

  async idle(): Promise<void> {
    const isIdle = (): boolean => {
      const { state, queueSize } = this.status();
      return queueSize === 0 || (state !== "running" && this.stored.reading.openRuns === 0);
    };
    await this.until(isIdle, Number.POSITIVE_INFINITY);
  }

  configure(change: unknown): Promise<void> {
    return this.fleet.configure(this.name, change);
  }

  anomalies(): Promise<Finding[]> {
    return this.fleet.anomalies(this.name);
  }

  clearAnomalies(): Promise<number> {
    return this.fleet.clearAnomalies(this.name);
  }

  incidents(): Promise<Incident[]> {
    return this.edit((agent) => agent.engine.view.incidents());
  }

  actOnIncident(act: IncidentAct, id: string, attribution: Attribution): Promise<void> {
    return actOnIncident(this.fleet, act, id, attribution);
  }

  silence(request: Omit<SilenceRequest, "agent">): Promise<Silence> {
    return this.fleet.silences.create({ ...request, agent: this.name });
  }

  async endSilence(id: string): Promise<void> {
    await this.fleet.silences.end(id, {});
  }

  scorecard(): Promise<Scorecard> {
    return new FleetViews(this.fleet).scorecard(this.name);
  }

  journal(query: JournalQuery = {}): Promise<JournalEntry[]> {
    return new FleetViews(this.fleet).journal(this.name, query);
  }

  /** Changes the record as it is under the lock. */
  amend(change: (record: ProcessRecord, transaction: StoreTransaction) => Promise<object> | object): Promise<void> {
    return this.edit(async (agent, transaction) => {
      const record = processIn(agent);
      agent.process = { ...record, ...(await change(record, transaction)) };
    });
  }

  private async requestOfOwner(verb: ControlRequest["verb"]): Promise<void> {
    const now = this.fleet.now();
    const patienceMs = this.fleet.leases.ms + PATIENCE_MS;
    const given: ControlRequest = { id: crypto.randomUUID(), verb, until: now + patienceMs };
    await this.amend(({ orders = [] }) => ({ orders: [...orders.filter(({ until }) => until > now), given] }));
    const outcome = (): ControlRequest["outcome"] => this.record.orders?.find(({ id }) => id === given.id)?.outcome;
    if (!(await this.until(() => outcome() !== undefined, patienceMs))) {
      const message = `The replica that runs "${this.name}" has not answered. Look at its state before you ${verb} it again.`;
      throw new ProcessError("unavailable", message);
    }
    const { refusal } = outcome() ?? {};
    if (refusal) throw new ProcessError(refusal.code, refusal.message);
  }

  private async edit<Result>(
    job: (agent: LockedAgent, transaction: StoreTransaction) => Promise<Result> | Result,
  ): Promise<Result> {
    const before = this.stored;
    const [agent, result] = await this.fleet.edit(this.name, [], async (agent, transaction) => {
      return [agent, await job(agent, transaction)] as const;
    });
    if (this.stored === before) this.hear(agent.changes.saved);
    return result;
  }
}

/** With a full queue the trigger is kept as a dead letter, and the answer is false. */
export async function enqueue(
  agent: LockedAgent,
  transaction: StoreTransaction,
  trigger: QueuedTrigger["trigger"],
  firing?: Firing,
): Promise<boolean> {
  const queued = { agent: agent.engine.agent, id: crypto.randomUUID(), attempts: 0, trigger };
  const { record, deadLetter } = admit(processIn(agent), queued, agent.engine.rules.settings, firing);
  agent.process = record;
  if (deadLetter) agent.changes.journal("dead_letter", deadLetter);
  else await transaction.saveTrigger(queued);
  return deadLetter === undefined;
}

/** An observed agent may have taken the name of a process that was deleted. */
export function processIn({ process, engine }: LockedAgent): ProcessRecord {
  if (process === undefined) throw new ProcessError("not_found", `There is no process "${engine.agent}".`);
  return process;
}

function stateIn(agent: LockedAgent): ProcessState {
  return stateOf(processIn(agent).phase, agent.engine.view.pause !== undefined);
}
