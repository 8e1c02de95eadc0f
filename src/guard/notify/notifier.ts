import type { Settings } from "../../core/config/settings.js";
import type { HealthBand } from "../../core/engine/agent/scorecard.js";
import type { Notice } from "../../core/engine/notice.js";
import { counted } from "../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import type { Standing } from "./alerts.js";
import { DeliveryLoop } from "./delivery-loop.js";
import type { DeliveryChange, QueuedDelivery } from "./delivery-queue.js";
import { destinationsOf, escalationName } from "./destination.js";
import { MemoryQueue } from "./memory-queue.js";
import { planDeliveries } from "./plan.js";
import type { NoticeRecord } from "./records.js";
import { LIBRARY_RETRIES } from "./retry.js";
import { type AgentContext, Sender } from "./sender.js";

/** What a notifier needs to know of its agent. Each function gives the present value. */
export interface NotifiedAgent {
  name: string;
  settings(): Settings;
  /** The scorecard's status. It is asked for after every event, so it must be cheap. */
  band(): HealthBand;
  /** Asked for only when there is something to send. An `AgentReading` fits. */
  standing(): Standing;
}

const MAX_WAITING = 100;
const POLL_MS = 50;

/** Sends one agent's notifications in the library, where there is no store: it runs the `DeliveryLoop` on a queue in memory. */
export class Notifier {
  private readonly queue = new MemoryQueue();
  /** Receivers check times against the real clock, whichever one the monitor has. */
  private readonly sender = new Sender({ now: () => Date.now() });
  private readonly loop: DeliveryLoop;
  private readonly memory: JsonObject = {};
  private band: HealthBand;
  private polling?: Promise<void>;
  private flushes = 0;

  constructor(
    private readonly agent: NotifiedAgent,
    private readonly now: () => number,
    private readonly onFailure: (message: string) => void,
  ) {
    this.band = agent.band();
    this.loop = new DeliveryLoop({
      queue: this.queue,
      sender: this.sender,
      policy: LIBRARY_RETRIES,
      contextOf: () => this.context(),
      onChange: (queued, change) => this.reportLoss(queued, change),
      onError: (reason) => onFailure(`notifications are held up: ${reason}`),
      // A date that is frozen or set back must not keep a retry, and with it `flush`, waiting.
      now: () => performance.now(),
    });
  }

  /** Call it after every event and tick, also without notices: the calls keep Alertmanager's alerts alive. */
  post(notices: readonly Notice[]): void {
    for (const { type, data, muted } of notices) this.enqueue(type, data, muted);
    const band = this.agent.band();
    const isHealthyAgain = this.band !== "healthy" && band === "healthy";
    this.band = band;
    if (isHealthyAgain) this.enqueue("health.healthy", this.agent.standing().scorecard);
    if (this.agent.settings().notifications.length === 0 || !this.sender.isRefreshDue) return;
    // The agent is read once the caller has gone on, so that an alert which the caller is about to end is not renewed.
    const everyAgent = (): Promise<AgentContext[]> => Promise.resolve().then(() => [this.context()]);
    this.loop.track(this.sender.refreshAlerts(everyAgent, (destination, reason) => this.fail(destination, reason)));
  }

  /** Waits for all that is queued, but gives up on a destination's queue once one message to it is lost. */
  async flush(): Promise<void> {
    this.flushes++;
    await this.loop.idle();
    if (this.queue.hasPending) await this.polling;
    this.flushes--;
  }

  private enqueue(type: string, data: object, suppressed?: string): void {
    const agent = this.agent.name;
    const settings = this.agent.settings();
    if (destinationsOf(settings, agent).length === 0) return;
    const copy = structuredClone(data) as Json;
    const notice: NoticeRecord = {
      id: crypto.randomUUID(),
      type,
      agent,
      createdAt: this.now(),
      data: copy,
      suppressed,
    };
    for (const delivery of planDeliveries(notice, settings, this.memory).deliveries) {
      if (delivery.status !== "pending") continue;
      this.queue.add({ notice, delivery: { ...delivery, dueAt: 0 } });
      this.loop.wake();
      this.polling ??= this.poll();
      const overflow = this.queue.waiting(delivery.destination).slice(0, -MAX_WAITING);
      if (overflow.length === 0) continue;
      this.queue.remove(overflow);
      this.fail(delivery.destination, `${MAX_WAITING} messages were waiting, so the oldest was dropped`);
    }
  }

  /** Its timer also keeps the process alive until the queue is empty. */
  private async poll(): Promise<void> {
    do {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      this.loop.wake();
    } while (this.queue.hasPending);
    this.polling = undefined;
  }

  private context(): AgentContext {
    return { settings: this.agent.settings(), standing: this.agent.standing() };
  }

  private reportLoss({ delivery: { destination } }: QueuedDelivery, { status, reason }: DeliveryChange): void {
    if (status !== "dead") return;
    const dropped = this.flushes > 0 ? this.queue.waiting(destination) : [];
    this.queue.remove(dropped);
    const more = dropped.length > 0 ? `; closing dropped ${counted(dropped.length, "later message")}` : "";
    this.fail(destination, `${reason}${more}`);
  }

  private fail(destination: string, reason: string): void {
    const isEscalation = destination === escalationName(this.agent.name);
    this.onFailure(`${isEscalation ? "the escalation webhook" : `a notification to ${destination}`} failed: ${reason}`);
  }
}
