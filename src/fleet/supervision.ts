import type { JsonObject } from "../events/json.js";
import { messageOf } from "../events/printable.js";
import { ProcessError } from "../runtime/process-error.js";
import type { Roster } from "../runtime/roster.js";
import type { Supervisor } from "../runtime/supervisor.js";
import { notesOf } from "./agent-notes.js";
import type { Fleet } from "./fleet.js";
import { FleetError, noSuchAgent } from "./fleet-error.js";
import { StoredHost } from "./stored-host.js";

/** A runtime's processes inside a fleet. */
export class Supervision {
  private isStopping = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly roster: Roster,
  ) {
    roster.detectors = fleet.rules.detectors;
    roster.openHost = (process, emit) => StoredHost.open(fleet, process, emit);
  }

  find(name: string): Supervisor | undefined {
    return this.roster.processes.get(name);
  }

  /** `verb` is what was asked for. */
  async get(name: string, verb: string): Promise<Supervisor> {
    const process = this.find(name);
    if (process) return process;
    const record = await this.fleet.store.getAgent(name);
    if (record === undefined) throw noSuchAgent(name);
    const message = notesOf(record).process
      ? `This server was started without the manifest or code of "${name}", so it cannot ${verb} it.`
      : `"${name}" is an observed agent: it runs elsewhere, so Telltale cannot ${verb} it. Use /suspend or /resume.`;
    throw new FleetError("conflict", message);
  }

  /** Gives every process its place in the store, and brings back those that were deployed. It runs none yet. */
  async open(): Promise<void> {
    for (const record of await this.fleet.store.listAgents()) {
      const { deployed } = notesOf(record).process ?? {};
      if (deployed === undefined || this.find(record.name)) continue;
      try {
        this.roster.add(deployed);
      } catch (error) {
        this.logFailure(record.name, error);
      }
    }
    for (const process of this.roster.processes.values()) await process.open();
  }

  /** A deployed process that can no longer start is `failed`. It must not keep the server from starting. */
  async start(): Promise<void> {
    for (const process of [...this.roster.processes.values()]) {
      await (await process.open()).takeUp().catch((error) => this.logFailure(process.name, error));
    }
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    await Promise.allSettled(this.roster.inUse.map(async (process) => (await process.open()).close(false)));
  }

  /** Keeps and starts a process, or else leaves nothing. `change` is its config, as a change through the API. */
  async deploy(definition: JsonObject & { name: string }, change: unknown): Promise<void> {
    const { fleet, roster } = this;
    const { name } = definition;
    if (this.isStopping) throw new ProcessError("conflict", "The server is shutting down.");
    const taken = new FleetError("conflict", `The agent "${name}" exists already.`);
    // First, since undoing a deployment deletes what the store has under its name.
    if (await fleet.store.getAgent(name)) throw taken;
    const process = roster.add(definition);
    try {
      await process.prepare();
      if (!(await fleet.watch(name, change))) throw taken;
      const lifecycle = await process.open();
      await lifecycle.host.save({ edit: (record) => Object.assign(record, { deployed: definition }) });
      await lifecycle.takeUp();
    } catch (error) {
      await roster.remove(name);
      throw error;
    }
  }

  /** Forgets an agent of either kind. */
  remove(name: string): Promise<void> {
    return this.find(name) ? this.roster.remove(name) : this.fleet.remove(name);
  }

  private logFailure(agent: string, error: unknown): void {
    this.fleet.log.error({ agent, cause: messageOf(error) }, "a process could not start");
  }
}
