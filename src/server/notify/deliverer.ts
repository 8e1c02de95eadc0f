import { setMaxListeners } from "node:events";
import type { Settings } from "../../core/config/settings.js";
import { withCommas } from "../../core/events/excerpt.js";
import { isObject } from "../../core/events/json.js";
import { DeliveryLoop, type DeliveryLoopOptions } from "../../guard/notify/delivery-loop.js";
import type { DeliveryChange, QueuedDelivery } from "../../guard/notify/delivery-queue.js";
import type { Destination } from "../../guard/notify/destination.js";
import { SERVER_RETRIES } from "../../guard/notify/retry.js";
import { type AgentContext, Sender } from "../../guard/notify/sender.js";
import type { AgentRecord } from "../store/records.js";
import type { Store } from "../store/store.js";
import { ManualRetry } from "./manual-retry.js";
import { publicTransport, type Resolver } from "./public-transport.js";
import { type Duty, StoreQueue } from "./store-queue.js";

export interface DelivererOptions {
  store: Store;
  settingsOf(record: AgentRecord | undefined, agent: string): Settings;
  log: { info(fields: object, message: string): void; warn(fields: object, message: string): void };
  now?: () => number;
  random?: () => number;
  /** Resolves the hosts of URLs that came through the API. */
  resolve?: Resolver;
  /** For one try. Default 15 seconds. */
  timeoutMs?: number;
  /** How often the store is asked for due deliveries. Default one second. */
  pollMs?: number;
  /** How long `stop` lets tries under way finish. Default two seconds. */
  graceMs?: number;
  /** How long a Retry of good news waits for the bad news before it. Default five seconds. */
  headStartMs?: number;
  /** How many deliveries may be pending for one destination. Default 10,000. */
  maxPending?: number;
}

const MAX_PENDING = 10_000;

/** The lease must outlast a try. */
const ALWAYS_ON_DUTY: Duty = { isMine: () => true, leaseMs: 60_000 };
const OFF_DUTY: Duty = { isMine: () => false, leaseMs: 0 };

/** Sends the whole fleet's notifications on the server: it runs the `DeliveryLoop` on the store, and logs each try. */
export class Deliverer {
  private readonly shutdown = new AbortController();
  private readonly sender: Sender;
  private readonly loop: DeliveryLoop;
  private readonly manualRetry: ManualRetry;
  private duty = OFF_DUTY;
  private ownUrl?: string;
  private timer?: NodeJS.Timeout;

  constructor(private readonly options: DelivererOptions) {
    const { store, log, now = () => Date.now(), random, timeoutMs } = options;
    const { signal } = this.shutdown;
    // Each try under way listens to the signal, and Node warns of more than ten listeners.
    setMaxListeners(0, signal);
    this.sender = new Sender({ now, timeoutMs, signal });
    const loopOptions: DeliveryLoopOptions = {
      queue: new StoreQueue(store, () => this.duty),
      sender: this.sender,
      policy: SERVER_RETRIES,
      contextOf: async (agent) => this.contextOf(await store.getAgent(agent), agent),
      onChange: (queued, change) => this.logChange(queued, change),
      onError: (reason) => log.warn({ reason }, "notifications are held up"),
      now,
      random,
    };
    this.loop = new DeliveryLoop(loopOptions);
    this.manualRetry = new ManualRetry(store, loopOptions, (job) => this.loop.track(job), options.headStartMs);
  }

  /** Messages link to `ownUrl`, unless `server.publicUrl` is set. */
  start(ownUrl?: string, duty: Duty = ALWAYS_ON_DUTY): void {
    this.duty = duty;
    this.ownUrl = ownUrl;
    this.timer ??= setInterval(() => this.wake(), this.options.pollMs ?? 1000).unref();
    this.wake();
  }

  /** Looks for due deliveries now. Call it after a commit that added some. */
  wake(): void {
    if (!this.duty.isMine()) return;
    this.loop.wake();
    if (!this.sender.isRefreshDue) return;
    this.loop.track(this.refreshAlerts());
    this.loop.track(this.trimQueues());
  }

  /** Sends a delivery now, whatever holds it back, and resolves once the try has ended. False if it is neither pending nor dead. */
  retry(id: string): Promise<boolean> {
    const retrying = this.manualRetry.run(id);
    // A failure is the caller's to report, so the loop only waits for the end.
    this.loop.track(Promise.allSettled([retrying]).then(() => this.wake()));
    return retrying;
  }

  /** Resolves once nothing is under way. */
  idle(): Promise<void> {
    return this.loop.idle();
  }

  /** Stops for good. A try that does not finish in time is cut short and stays pending. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.duty = OFF_DUTY;
    const grace = setTimeout(() => this.shutdown.abort(), this.options.graceMs ?? 2000);
    await this.idle();
    clearTimeout(grace);
  }

  private refreshAlerts(): Promise<void> {
    const { store, log } = this.options;
    return this.sender.refreshAlerts(
      () => store.listAgents((record) => this.contextOf(record, record.name)),
      (destination, reason) => log.warn({ destination, reason }, "alerts could not be refreshed"),
    );
  }

  /** A destination that rests or hangs works off too few tries for them to bound its queue. */
  private async trimQueues(): Promise<void> {
    const { store, log, now = () => Date.now(), maxPending = MAX_PENDING } = this.options;
    const reason = `${withCommas(maxPending)} later messages were waiting for the destination`;
    const count = await store.trimDeliveries({ keep: maxPending, reason, now: now() });
    if (count > 0) log.warn({ count, reason }, "notifications given up");
  }

  private contextOf(record: AgentRecord | undefined, agent: string): AgentContext {
    const settings = this.options.settingsOf(record, agent);
    const mustBePublic = ({ key }: Destination): boolean =>
      !settings.server.allowPrivateWebhooks && isSetThroughApi(key, record);
    return {
      settings,
      standing: record?.lastHeardAt === undefined ? undefined : record.reading,
      ownUrl: this.ownUrl,
      transportFor: (destination) => (mustBePublic(destination) ? publicTransport(this.options.resolve) : undefined),
    };
  }

  private logChange({ delivery, notice }: QueuedDelivery, { status, reason }: DeliveryChange): void {
    const { log } = this.options;
    const { id, destination, attempts } = delivery;
    const fields = { delivery: id, destination, event: notice.type, agent: notice.agent, attempts, reason };
    if (status === "sent" || status === "suppressed") log.info(fields, `notification ${status}`);
    else log.warn(fields, status === "dead" ? "notification given up" : "notification delayed");
  }
}

function isSetThroughApi(configKey: string, record: AgentRecord | undefined): boolean {
  const child = (value: unknown, key: string): unknown => (isObject(value) ? value[key] : undefined);
  return Boolean(configKey.split(".").reduce(child, record?.overrides));
}
