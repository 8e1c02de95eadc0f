import { configWarnings } from "../../../core/config/parse-config.js";
import type { Settings } from "../../../core/config/settings.js";
import { messageOf } from "../../../core/events/printable.js";
import type { ProcessBackend, ProcessControl, ProcessSetup } from "../../../supervise/backend.js";
import { ineffectiveSettings } from "../../../supervise/definition/ineffective-settings.js";
import { Lifecycle } from "../../../supervise/lifecycle.js";
import { newRecord } from "../../../supervise/process-record.js";
import type { AgentRecord } from "../../store/records.js";
import { isStoreDown } from "../../store/store.js";
import type { Fleet } from "../fleet.js";
import { ControlRequestHandler } from "./control-requests.js";
import { processLease, StoredHost } from "./stored-host.js";
import { StoredProcess } from "./stored-process.js";

/** The server replica that a process lives in. */
export interface Replica {
  readonly fleet: Fleet;
  /** No process runs until the replica has started. */
  readonly isStarted: boolean;
  /** Called when the process has been deleted. */
  forget(name: string): void;
}

/** The state that exists only while this replica owns the process. */
interface Ownership {
  host: StoredHost;
  lifecycle: Lifecycle;
  requests: ControlRequestHandler;
  isRestored: boolean;
  wasCritical: boolean;
}

/** A process that this replica can run. The replica runs it while holding the lease, and otherwise stands by. */
export class SharedProcess implements ProcessBackend {
  readonly health: StoredProcess;
  private readonly fleet: Fleet;
  private readonly name: string;
  private readonly lease: string;
  private readonly subscriptions: (() => void)[];
  private ownership: Ownership | undefined;
  /** The lifecycle of an ownership that was lost, kept until its runs have ended and been saved. */
  private leaving: Lifecycle | undefined;
  private syncing: Promise<unknown> = Promise.resolve();
  private nextSync: Promise<void> | undefined;
  private startsByItself = false;
  private isClosed = false;

  /** The process's agent must already exist in the store. */
  static async open(replica: Replica, setup: ProcessSetup): Promise<SharedProcess> {
    const { fleet } = replica;
    const { name, config, journal } = setup.definition;
    const { changes } = await fleet.edit(name, [], (agent) => {
      agent.process = { ...(agent.process ?? newRecord(journal.level)), journalLevel: journal.level };
      return agent;
    });
    const shared = new SharedProcess(replica, setup, changes.saved as AgentRecord);
    const warnings = [...configWarnings(config), ...ineffectiveSettings(setup.definition, true)];
    for (const warning of warnings) fleet.log.warn({ agent: name }, warning);
    try {
      await fleet.leases.want(shared.lease, () => shared.syncSoon());
      await shared.sync();
    } catch (error) {
      await shared.close(false);
      throw error;
    }
    return shared;
  }

  private constructor(
    private readonly replica: Replica,
    private readonly setup: ProcessSetup,
    stored: AgentRecord,
  ) {
    const { fleet } = replica;
    const { name } = stored;
    this.fleet = fleet;
    this.name = name;
    this.lease = processLease(name);
    this.health = new StoredProcess(fleet, stored, () => this.follow());
    this.subscriptions = [
      fleet.onSave((record) => record.name === name && this.health.hear(record)),
      fleet.onNotice(({ type, agent, data }) => agent === name && setup.emit(type, data as object)),
      fleet.store.subscribe((agents) => agents.includes(name) && this.syncSoon()),
    ];
  }

  get control(): ProcessControl {
    return this.ownership?.lifecycle ?? this.health;
  }

  get settings(): Settings {
    return this.health.settings;
  }

  fault(what: string, cause: unknown): void {
    if (this.ownership) this.ownership.host.guard.fault(what, cause);
    else this.fleet.log.error({ agent: this.name, cause: messageOf(cause) }, what);
  }

  /** Continues from the stored state, now or when this replica becomes the owner. A new process is started. */
  async restore(): Promise<void> {
    this.startsByItself = true;
    if (this.ownership === undefined) return;
    this.ownership.isRestored = true;
    await this.ownership.lifecycle.restore(true);
  }

  /** Starts what has just been queued, if this replica is the owner. */
  wake(): void {
    if (this.ownership?.isRestored) this.ownership.lifecycle.catchUp();
  }

  /** Brings this replica in line with the stored record and the lease. Calls that wait together share one pass. */
  sync(): Promise<void> {
    this.nextSync ??= this.syncing.then(() => {
      this.nextSync = undefined;
      return this.reconcile();
    });
    this.syncing = this.nextSync.catch(() => {});
    return this.nextSync;
  }

  async close(forget: boolean): Promise<void> {
    const { fleet, health, ownership } = this;
    this.isClosed = true;
    await Promise.all([ownership?.lifecycle.close(), this.leaving?.close(), this.syncing]);
    await this.detach();
    if (forget) return fleet.remove(this.name).finally(() => this.replica.forget(this.name));
    if (health.isGone || health.record.owner !== fleet.leases.holder) return;
    // Clearing the owner notifies the other replicas, so one can take over before its next lease renewal.
    await health.amend(({ owner }) => (owner === fleet.leases.holder ? { owner: undefined } : {})).catch(() => {});
  }

  private detach(): Promise<void> {
    this.isClosed = true;
    for (const unsubscribe of this.subscriptions) unsubscribe();
    return this.fleet.leases.release([this.lease]);
  }

  private syncSoon(): void {
    // Step down before querying the store, because a store that hangs may be why the lease was lost.
    if (!this.fleet.leases.holds(this.lease)) this.stepDown("its lease could not be renewed");
    this.sync().catch((error) => {
      // The next lease renewal tries again, and reports an outage of the store itself.
      if (!isStoreDown(error)) this.fault("a process could not be looked after", error);
    });
  }

  private async reconcile(): Promise<void> {
    const { health, lease } = this;
    const { leases } = this.fleet;
    if (!this.isClosed) await health.refresh();
    if (this.isClosed) return;
    if (health.isGone) {
      this.stepDown("it was deleted");
      this.replica.forget(this.name);
      return this.detach();
    }
    if (this.ownership === undefined && this.leaving === undefined) {
      if (health.record.owner === undefined && !leases.holds(lease)) await leases.take([lease]);
      if (leases.holds(lease)) await this.takeOver();
    }
    const { ownership } = this;
    if (ownership === undefined || !this.replica.isStarted) return;
    if (ownership.isRestored) ownership.lifecycle.catchUp();
    else {
      ownership.isRestored = true;
      ownership.lifecycle.restore(this.startsByItself).catch((error) => this.fault("a process could not start", error));
    }
    ownership.requests.handleOpen();
  }

  private async takeOver(): Promise<void> {
    const { fleet, health, setup } = this;
    const host = await StoredHost.claim(fleet, health, setup.emit);
    // The store says that the lease is gone. Trust it over the local clock, which stops while the machine sleeps.
    if (host === undefined) return fleet.leases.take([this.lease]);
    if (this.isClosed) return host.close();
    const lifecycle = new Lifecycle(setup, host);
    const requests = new ControlRequestHandler(health, lifecycle, fleet.now);
    this.ownership = { host, lifecycle, requests, isRestored: false, wasCritical: health.band === "critical" };
    host.onDeposed = () => this.ownership?.host === host && this.stepDown("it has another owner, or was deleted");
    this.follow();
    if (this.replica.isStarted) fleet.log.info({ agent: this.name }, "this replica now runs a process");
  }

  private follow(): void {
    const { ownership, health } = this;
    if (ownership === undefined) return;
    if (health.record.owner !== this.fleet.leases.holder) {
      this.stepDown("another replica has taken it over");
      return;
    }
    ownership.host.follow();
    const hasTurnedCritical = health.band === "critical" && !ownership.wasCritical;
    ownership.wasCritical = health.band === "critical";
    if (hasTurnedCritical) ownership.lifecycle.scheduleRecovery();
  }

  private stepDown(reason: string): void {
    const { lifecycle } = this.ownership ?? {};
    if (lifecycle === undefined) return;
    this.ownership = undefined;
    this.fleet.log.warn({ agent: this.name, reason }, "this replica no longer runs a process");
    this.leaving = lifecycle;
    void lifecycle.abandon().then(() => {
      this.leaving = undefined;
      this.syncSoon();
    });
  }
}
