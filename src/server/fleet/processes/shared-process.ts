import { configWarnings } from "../../../core/config/parse-config.js";
import type { Settings } from "../../../core/config/settings.js";
import { messageOf } from "../../../core/events/printable.js";
import { idleSettings } from "../../../supervise/definition/idle-settings.js";
import type { Charge, ProcessKeeper, ProcessMoves } from "../../../supervise/keeper.js";
import { Lifecycle } from "../../../supervise/lifecycle.js";
import { newRecord } from "../../../supervise/process-record.js";
import type { AgentRecord } from "../../store/records.js";
import { isStoreDown } from "../../store/store.js";
import type { Fleet } from "../fleet.js";
import { OrderTaker } from "./order-taker.js";
import { processLease, StoredHost } from "./stored-host.js";
import { StoredProcess } from "./stored-process.js";

/** The server in which a process stands. */
export interface Station {
  readonly fleet: Fleet;
  /** Until then, no process runs. */
  readonly isStarted: boolean;
  /** The process has been deleted. */
  forget(name: string): void;
}

/** What there is of a process from when this replica becomes its owner until it ceases to be. */
interface Tenure {
  host: StoredHost;
  lifecycle: Lifecycle;
  orders: OrderTaker;
  isTakenUp: boolean;
  wasCritical: boolean;
}

/** A process that this replica can run. It does so while it has the lease, and otherwise stands by. */
export class SharedProcess implements ProcessKeeper {
  readonly health: StoredProcess;
  private readonly fleet: Fleet;
  private readonly name: string;
  private readonly lease: string;
  private readonly subscriptions: (() => void)[];
  private tenure: Tenure | undefined;
  /** The tenure before, while its runs end and their ends are saved. */
  private leaving: Lifecycle | undefined;
  private syncing: Promise<unknown> = Promise.resolve();
  private nextSync: Promise<void> | undefined;
  private startsByItself = false;
  private isClosed = false;

  /** The agent must exist. */
  static async open(station: Station, charge: Charge): Promise<SharedProcess> {
    const { fleet } = station;
    const { name, config, journal } = charge.definition;
    const { changes } = await fleet.edit(name, [], (agent) => {
      agent.process = { ...(agent.process ?? newRecord(journal.level)), journalLevel: journal.level };
      return agent;
    });
    const shared = new SharedProcess(station, charge, changes.saved as AgentRecord);
    const warnings = [...configWarnings(config), ...idleSettings(charge.definition, shared.settings, true)];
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
    private readonly station: Station,
    private readonly charge: Charge,
    stored: AgentRecord,
  ) {
    const { fleet } = station;
    const { name } = stored;
    this.fleet = fleet;
    this.name = name;
    this.lease = processLease(name);
    this.health = new StoredProcess(fleet, stored, () => this.follow());
    this.subscriptions = [
      fleet.onSave((record) => record.name === name && this.health.hear(record)),
      fleet.onNotice(({ type, agent, data }) => agent === name && charge.emit(type, data as object)),
      fleet.store.subscribe((agents) => agents.includes(name) && this.syncSoon()),
    ];
  }

  get moves(): ProcessMoves {
    return this.tenure?.lifecycle ?? this.health;
  }

  get settings(): Settings {
    return this.health.settings;
  }

  fault(what: string, cause: unknown): void {
    if (this.tenure) this.tenure.host.guard.fault(what, cause);
    else this.fleet.log.error({ agent: this.name, cause: messageOf(cause) }, what);
  }

  /** From now on its owner goes on as its record says, and starts it if nobody ever has. */
  async takeUp(): Promise<void> {
    this.startsByItself = true;
    if (this.tenure === undefined) return;
    this.tenure.isTakenUp = true;
    await this.tenure.lifecycle.takeUp(true);
  }

  /** Acts on the record and the lease as they are now. */
  sync(): Promise<void> {
    this.nextSync ??= this.syncing.then(() => {
      this.nextSync = undefined;
      return this.reconcile();
    });
    this.syncing = this.nextSync.catch(() => {});
    return this.nextSync;
  }

  async close(forget: boolean): Promise<void> {
    const { fleet, health, tenure } = this;
    this.isClosed = true;
    await Promise.all([tenure?.lifecycle.close(), this.leaving?.close(), this.syncing]);
    await this.leaveStation();
    if (forget) return fleet.remove(this.name).finally(() => this.station.forget(this.name));
    if (health.isGone || health.record.owner !== fleet.leases.holder) return;
    // The others hear of this, and take over without waiting for their next round.
    await health.amend(({ owner }) => (owner === fleet.leases.holder ? { owner: undefined } : {})).catch(() => {});
  }

  private leaveStation(): Promise<void> {
    this.isClosed = true;
    for (const unsubscribe of this.subscriptions) unsubscribe();
    return this.fleet.leases.release([this.lease]);
  }

  private syncSoon(): void {
    // Before the store is asked, which may be why the lease was lost.
    if (!this.fleet.leases.holds(this.lease)) this.stepDown("its lease could not be renewed");
    this.sync().catch((error) => {
      // The leases' next round comes here again, and reports a store that is down.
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
      this.station.forget(this.name);
      return this.leaveStation();
    }
    if (this.tenure === undefined && this.leaving === undefined) {
      if (health.record.owner === undefined && !leases.holds(lease)) await leases.take([lease]);
      if (leases.holds(lease)) await this.takeOver();
    }
    const { tenure } = this;
    if (tenure === undefined || !this.station.isStarted) return;
    if (tenure.isTakenUp) tenure.lifecycle.catchUp();
    else {
      tenure.isTakenUp = true;
      tenure.lifecycle.takeUp(this.startsByItself).catch((error) => this.fault("a process could not start", error));
    }
    tenure.orders.obey();
  }

  private async takeOver(): Promise<void> {
    const { fleet, health, charge } = this;
    const host = await StoredHost.claim(fleet, health, charge.emit);
    // Its word counts for more than our own clock, which stands still while the machine sleeps.
    if (host === undefined) return fleet.leases.take([this.lease]);
    if (this.isClosed) return host.close();
    const lifecycle = new Lifecycle(charge, host);
    const orders = new OrderTaker(health, lifecycle, fleet.now);
    this.tenure = { host, lifecycle, orders, isTakenUp: false, wasCritical: health.band === "critical" };
    host.onDeposed = () => this.tenure?.host === host && this.stepDown("it has another owner, or was deleted");
    this.follow();
    if (this.station.isStarted) fleet.log.info({ agent: this.name }, "this replica now runs a process");
  }

  private follow(): void {
    const { tenure, health } = this;
    if (tenure === undefined) return;
    if (health.record.owner !== this.fleet.leases.holder) {
      this.stepDown("another replica has taken it over");
      return;
    }
    tenure.host.follow();
    const hasTurnedCritical = health.band === "critical" && !tenure.wasCritical;
    tenure.wasCritical = health.band === "critical";
    if (hasTurnedCritical) tenure.lifecycle.review();
  }

  private stepDown(reason: string): void {
    const { lifecycle } = this.tenure ?? {};
    if (lifecycle === undefined) return;
    this.tenure = undefined;
    this.fleet.log.warn({ agent: this.name, reason }, "this replica no longer runs a process");
    this.leaving = lifecycle;
    void lifecycle.abandon().then(() => {
      this.leaving = undefined;
      this.syncSoon();
    });
  }
}
