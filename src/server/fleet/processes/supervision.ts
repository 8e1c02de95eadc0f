import type { JsonObject } from "../../../core/events/json.js";
import { messageOf } from "../../../core/events/printable.js";
import type { ProcessSetup } from "../../../supervise/backend.js";
import { ProcessError } from "../../../supervise/process-error.js";
import { newRecord } from "../../../supervise/process-record.js";
import type { ProcessRegistry } from "../../../supervise/process-registry.js";
import { readTrigger } from "../../../supervise/read-trigger.js";
import type { Supervisor } from "../../../supervise/supervisor.js";
import type { AgentRecord, TriggerReceipt } from "../../store/records.js";
import { DamagedRecordError, isStoreDown } from "../../store/store.js";
import { notesOf } from "../agent-notes.js";
import type { Fleet } from "../fleet.js";
import { FleetError, noSuchAgent } from "../fleet-error.js";
import { RepeatingJob } from "../repeating-job.js";
import { IdempotencyKey } from "./idempotency-key.js";
import { type Replica, SharedProcess } from "./shared-process.js";
import { processLease } from "./stored-host.js";
import { StoredProcess } from "./stored-process.js";

/** How often all agents are listed, to catch deployments that the store's change notifications missed. */
const POLL_MS = 60_000;

/** A runtime's processes inside a fleet, and those that were deployed through any replica. */
export class Supervision implements Replica {
  isStarted = false;
  private isStopping = false;
  private readonly shared = new Map<string, SharedProcess>();
  /** Definitions deployed through the API. Opening one must not recreate an agent that was just deleted. */
  private readonly deployed = new WeakSet<ProcessSetup["definition"]>();
  /** The agents that have been inspected. A name that is not here may be a new deployment. */
  private known = new Set<string>();
  private readonly polling: RepeatingJob;
  private unsubscribe: (() => void) | undefined;

  constructor(
    readonly fleet: Fleet,
    private readonly registry: ProcessRegistry,
  ) {
    registry.detectors = fleet.rules.detectors;
    registry.openBackend = (setup) => this.openBackend(setup);
    this.polling = new RepeatingJob("looking for deployed processes", POLL_MS, () => this.inspectAll(), fleet.log);
  }

  find(name: string): Supervisor | undefined {
    return this.registry.processes.get(name);
  }

  /** Finds the process here or on another replica. `verb` names the operation in the error if there is none. */
  async get(name: string, verb: string): Promise<Supervisor | StoredProcess> {
    const own = this.find(name);
    if (own) return own;
    const record = await this.fleet.store.getAgent(name);
    if (record === undefined) throw noSuchAgent(name);
    const { process } = notesOf(record);
    await this.inspect(record);
    const elsewhere = new StoredProcess(this.fleet, record);
    await elsewhere.refresh();
    const found = this.find(name) ?? (process && elsewhere.record.owner !== undefined ? elsewhere : undefined);
    if (found) return found;
    const message = process
      ? `This server was started without the manifest or code of "${name}", so it cannot ${verb} it.`
      : `"${name}" is an observed agent: it runs elsewhere, so Telltale cannot ${verb} it. Use /suspend or /resume.`;
    throw new FleetError("conflict", message);
  }

  /** Queues a trigger that came over HTTP. A repeat of a key gets its first answer, whatever the process's state. */
  async trigger(name: string, body: JsonObject, keyText?: string): Promise<TriggerReceipt["answer"]> {
    const key = keyText === undefined ? undefined : new IdempotencyKey(name, keyText, body, this.fleet.now());
    const earlier = await key?.earlierAnswer(this.fleet.store);
    if (earlier) return earlier;
    const process = await this.get(name, "trigger");
    const trigger = readTrigger(body, "http");
    if (process instanceof StoredProcess) return process.accept(trigger, key);
    const shared = (await process.open()) as SharedProcess;
    const answer = await shared.health.accept(trigger, key);
    shared.wake();
    return answer;
  }

  /** Registers every process in the store and loads the deployed ones, without running any. */
  async open(): Promise<void> {
    this.unsubscribe = this.fleet.store.subscribe((names) => {
      for (const name of names) if (!this.known.has(name)) void this.inspectNew(name);
    });
    for (const process of [...this.registry.processes.values()]) {
      await process.open().catch((error) => this.leaveOutIfDamaged(process.name, error));
    }
    await this.inspectAll();
  }

  /** A deployed process that can no longer start becomes `failed`, and the server starts all the same. */
  async start(): Promise<void> {
    this.isStarted = true;
    await Promise.all([...this.registry.processes.values()].map((process) => this.restore(process)));
    this.polling.startLater();
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    this.unsubscribe?.();
    await this.polling.stop();
    await Promise.allSettled(this.registry.inUse.map(async (process) => (await process.open()).close(false)));
  }

  /** Stores and starts a process, or leaves nothing behind. `change` is its config, in the API's form. */
  async deploy(definition: JsonObject & { name: string }, change: unknown): Promise<void> {
    const { fleet } = this;
    const { name } = definition;
    if (this.isStopping) throw new ProcessError("conflict", "The server is shutting down.");
    const taken = new FleetError("conflict", `The agent "${name}" exists already.`);
    // Checked first, because undoing a failed deployment deletes whatever the store has under that name.
    if (await fleet.store.getAgent(name)) throw taken;
    // Another replica may have deleted one of that name a moment ago.
    await this.shared.get(name)?.sync();
    const process = this.addDeployed(definition);
    try {
      await process.prepare();
      const record = { ...newRecord(process.definition.journal.level), deployed: definition };
      if (!(await fleet.watch(name, change, record))) throw taken;
      const shared = (await process.open()) as SharedProcess;
      await shared.restore();
      // Another replica may have been quicker to take the lease.
      await shared.health.until(() => !["created", "starting"].includes(shared.health.record.phase));
    } catch (error) {
      if (this.find(name) === process) await this.remove(name);
      throw error;
    }
  }

  /** Deletes an agent, whether supervised or only observed. */
  remove(name: string): Promise<void> {
    return this.find(name) ? this.registry.remove(name) : this.fleet.remove(name);
  }

  forget(name: string): void {
    this.registry.processes.delete(name);
    this.shared.delete(name);
    this.fleet.rules.undefine(name);
  }

  private async openBackend(setup: ProcessSetup): Promise<SharedProcess> {
    const { name, config } = setup.definition;
    this.fleet.rules.define(name, config);
    if (!this.deployed.has(setup.definition)) await this.fleet.watch(name);
    const shared = await SharedProcess.open(this, setup);
    this.shared.set(name, shared);
    return shared;
  }

  private addDeployed(definition: JsonObject): Supervisor {
    const process = this.registry.add(definition);
    this.deployed.add(process.definition);
    return process;
  }

  private async inspectAll(): Promise<void> {
    const agents = await this.fleet.store.listAgents((record) => ({
      name: record.name,
      supervised: notesOf(record).process && record,
    }));
    this.known = new Set(agents.map(({ name }) => name));
    for (const { name, supervised } of agents)
      await this.inspect(supervised).catch((error) => this.leaveOutIfDamaged(name, error));
  }

  private async inspectNew(name: string): Promise<void> {
    this.known.add(name);
    try {
      await this.inspect(await this.fleet.store.getAgent(name));
    } catch {
      this.known.delete(name);
    }
  }

  /** Adopts a deployed process. For one that this replica cannot run, clears an owner whose lease has ended. */
  private async inspect(record: AgentRecord | undefined): Promise<void> {
    const { deployed, owner } = notesOf(record).process ?? {};
    if (record === undefined || this.isStopping || this.find(record.name)) return;
    if (deployed) return this.adopt(record.name, deployed);
    if (owner === undefined) return;
    await new StoredProcess(this.fleet, record).amend(async ({ owner }, transaction) =>
      owner && (await transaction.holdsLease(owner, processLease(record.name))) ? {} : { owner: undefined },
    );
  }

  private async adopt(name: string, definition: JsonObject): Promise<void> {
    try {
      const process = this.addDeployed(definition);
      await process.open();
      if (this.isStarted) await this.restore(process);
    } catch (error) {
      this.forget(name);
      if (isStoreDown(error)) throw error;
      this.logFailure(name, error);
    }
  }

  private async restore(process: Supervisor): Promise<void> {
    const shared = (await process.open()) as SharedProcess;
    await shared.restore().catch((error) => this.logFailure(process.name, error));
  }

  /** A damaged record must not keep the other processes from running, or the agent from being deleted. */
  private leaveOutIfDamaged(name: string, error: unknown): void {
    if (!(error instanceof DamagedRecordError)) throw error;
    this.forget(name);
    this.logFailure(name, error);
  }

  private logFailure(agent: string, error: unknown): void {
    this.fleet.log.error({ agent, cause: messageOf(error) }, "a process could not start");
  }
}
