import type { JsonObject } from "../../../core/events/json.js";
import { messageOf } from "../../../core/events/printable.js";
import type { Charge, ProcessMoves } from "../../../supervise/keeper.js";
import { ProcessError } from "../../../supervise/process-error.js";
import { newRecord } from "../../../supervise/process-record.js";
import type { Roster } from "../../../supervise/roster.js";
import type { Supervisor } from "../../../supervise/supervisor.js";
import type { AgentRecord } from "../../store/records.js";
import { DamagedRecordError, isStoreDown } from "../../store/store.js";
import { notesOf } from "../agent-notes.js";
import type { Fleet } from "../fleet.js";
import { FleetError, noSuchAgent } from "../fleet-error.js";
import { RepeatingJob } from "../repeating-job.js";
import { SharedProcess, type Station } from "./shared-process.js";
import { processLease } from "./stored-host.js";
import { StoredProcess } from "./stored-process.js";

/** Only for what the store's own news has missed. */
const SURVEY_MS = 60_000;

/** A runtime's processes inside a fleet, and those that were deployed through any replica. */
export class Supervision implements Station {
  isStarted = false;
  private isStopping = false;
  private readonly shared = new Map<string, SharedProcess>();
  /** Opening one must not bring it back if it has just been deleted. */
  private readonly deployed = new WeakSet<Charge["definition"]>();
  /** Agents that have been looked at. A deployment is known by a new name. */
  private known = new Set<string>();
  private readonly surveying: RepeatingJob;
  private unsubscribe: (() => void) | undefined;

  constructor(
    readonly fleet: Fleet,
    private readonly roster: Roster,
  ) {
    roster.detectors = fleet.rules.detectors;
    roster.openKeeper = (charge) => this.keep(charge);
    this.surveying = new RepeatingJob("looking for deployed processes", SURVEY_MS, () => this.survey(), fleet.log);
  }

  find(name: string): Supervisor | undefined {
    return this.roster.processes.get(name);
  }

  /** `verb` is what was asked for. */
  async get(name: string, verb: string): Promise<ProcessMoves> {
    const own = this.find(name);
    if (own) return own;
    const record = await this.fleet.store.getAgent(name);
    if (record === undefined) throw noSuchAgent(name);
    const { process } = notesOf(record);
    await this.consider(record);
    const elsewhere = new StoredProcess(this.fleet, record);
    await elsewhere.refresh();
    const found = this.find(name) ?? (process && elsewhere.record.owner !== undefined ? elsewhere : undefined);
    if (found) return found;
    const message = process
      ? `This server was started without the manifest or code of "${name}", so it cannot ${verb} it.`
      : `"${name}" is an observed agent: it runs elsewhere, so Telltale cannot ${verb} it. Use /suspend or /resume.`;
    throw new FleetError("conflict", message);
  }

  /** Gives every process its place in the store, and brings back those that were deployed. It runs none yet. */
  async open(): Promise<void> {
    this.unsubscribe = this.fleet.store.subscribe((names) => {
      for (const name of names) if (!this.known.has(name)) void this.meet(name);
    });
    for (const process of [...this.roster.processes.values()]) {
      await process.open().catch((error) => this.leaveOutIfDamaged(process.name, error));
    }
    await this.survey();
  }

  /** A deployed process that can no longer start is `failed`. It must not keep the server from starting. */
  async start(): Promise<void> {
    this.isStarted = true;
    await Promise.all([...this.roster.processes.values()].map((process) => this.takeUp(process)));
    this.surveying.startLater();
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    this.unsubscribe?.();
    await this.surveying.stop();
    await Promise.allSettled(this.roster.inUse.map(async (process) => (await process.open()).close(false)));
  }

  /** Keeps and starts a process, or else leaves nothing. `change` is its config, as a change through the API. */
  async deploy(definition: JsonObject & { name: string }, change: unknown): Promise<void> {
    const { fleet } = this;
    const { name } = definition;
    if (this.isStopping) throw new ProcessError("conflict", "The server is shutting down.");
    const taken = new FleetError("conflict", `The agent "${name}" exists already.`);
    // First, since undoing a deployment deletes what the store has under its name.
    if (await fleet.store.getAgent(name)) throw taken;
    // Another replica may have deleted one of that name a moment ago.
    await this.shared.get(name)?.sync();
    const process = this.addDeployed(definition);
    try {
      await process.prepare();
      const record = { ...newRecord(process.definition.journal.level), deployed: definition };
      if (!(await fleet.watch(name, change, record))) throw taken;
      const shared = (await process.open()) as SharedProcess;
      await shared.takeUp();
      // Another replica may have been quicker to take the lease.
      await shared.health.until(() => !["created", "starting"].includes(shared.health.record.phase));
    } catch (error) {
      if (this.find(name) === process) await this.remove(name);
      throw error;
    }
  }

  /** Forgets an agent of either kind. */
  remove(name: string): Promise<void> {
    return this.find(name) ? this.roster.remove(name) : this.fleet.remove(name);
  }

  forget(name: string): void {
    this.roster.processes.delete(name);
    this.shared.delete(name);
    this.fleet.rules.undefine(name);
  }

  private async keep(charge: Charge): Promise<SharedProcess> {
    const { name, config } = charge.definition;
    this.fleet.rules.define(name, config);
    if (!this.deployed.has(charge.definition)) await this.fleet.watch(name);
    const shared = await SharedProcess.open(this, charge);
    this.shared.set(name, shared);
    return shared;
  }

  private addDeployed(definition: JsonObject): Supervisor {
    const process = this.roster.add(definition);
    this.deployed.add(process.definition);
    return process;
  }

  private async survey(): Promise<void> {
    const records = await this.fleet.store.listAgents();
    this.known = new Set(records.map(({ name }) => name));
    for (const record of records)
      await this.consider(record).catch((error) => this.leaveOutIfDamaged(record.name, error));
  }

  private async meet(name: string): Promise<void> {
    this.known.add(name);
    try {
      await this.consider(await this.fleet.store.getAgent(name));
    } catch {
      this.known.delete(name);
    }
  }

  /** Adopts a process that was deployed. Of one that this replica cannot run, it finds out whether another does. */
  private async consider(record: AgentRecord | undefined): Promise<void> {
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
      if (this.isStarted) await this.takeUp(process);
    } catch (error) {
      this.forget(name);
      if (isStoreDown(error)) throw error;
      this.logFailure(name, error);
    }
  }

  private async takeUp(process: Supervisor): Promise<void> {
    const shared = (await process.open()) as SharedProcess;
    await shared.takeUp().catch((error) => this.logFailure(process.name, error));
  }

  /** The others still run, and the damaged agent can be deleted. */
  private leaveOutIfDamaged(name: string, error: unknown): void {
    if (!(error instanceof DamagedRecordError)) throw error;
    this.forget(name);
    this.logFailure(name, error);
  }

  private logFailure(agent: string, error: unknown): void {
    this.fleet.log.error({ agent, cause: messageOf(error) }, "a process could not start");
  }
}
