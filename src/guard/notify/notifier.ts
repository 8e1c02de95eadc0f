import type { Settings } from "../../core/config/settings.js";
import type { HealthBand } from "../../core/engine/agent/scorecard.js";
import type { Notice } from "../../core/engine/notice.js";
import { counted } from "../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import { messageOf } from "../../core/events/printable.js";
import { RESEND_MS } from "./alertmanager.js";
import type { Standing } from "./alerts.js";
import { type Destination, destinationsOf, identityOf, isEscalation } from "./destination.js";
import { planDeliveries } from "./plan.js";
import type { Line, Outcome } from "./post.js";
import type { NoticeRecord } from "./records.js";
import { GONE_MS, jittered } from "./retry.js";
import { Sender, type Subject } from "./sender.js";
import { SLACK_GAP_MS } from "./slack.js";

/** What a notifier needs to know of its agent. Each function gives the present value. */
export interface NotifiedAgent {
  name: string;
  settings(): Settings;
  /** The scorecard's status. It is asked for after every event, so it must be cheap. */
  band(): HealthBand;
  /** Asked for only when there is something to send. An `AgentReading` fits. */
  standing(): Standing;
}

type Job = () => Promise<Outcome>;

interface Lane {
  waiting: Job[];
  working?: Promise<void>;
  /** When it may be called again. */
  freeAt: number;
  goneUntil: number;
}

/** Short, since a pending try keeps the application's process alive. */
const RETRY_DELAYS_MS = [500, 2000];
const MAX_WAIT_MS = 30_000;
const MAX_WAITING = 100;
/** Receivers check times against the real clock, whichever one the monitor has. */
const LINE: Line = { now: () => Date.now() };

/** Delivers one agent's notifications without a store: in memory, bounded, and in order for each destination. */
export class Notifier {
  private readonly sender = new Sender();
  private readonly lanes = new Map<string, Lane>();
  private readonly memory: JsonObject = {};
  private band: HealthBand;
  private resendAt = 0;
  private flushes = 0;

  constructor(
    private readonly agent: NotifiedAgent,
    private readonly now: () => number,
    private readonly onFailure: (message: string) => void,
  ) {
    this.band = agent.band();
  }

  /** Call it after every input of the engine, ticks included: they keep Alertmanager's alerts alive. */
  post(notices: readonly Notice[]): void {
    const band = this.agent.band();
    for (const { type, data } of notices) this.plan(type, data);
    const isHealthyAgain = this.band !== "healthy" && band === "healthy";
    this.band = band;
    if (isHealthyAgain) this.plan("health.healthy", this.agent.standing().scorecard);
    if (this.agent.settings().notifications.length === 0 || LINE.now() < this.resendAt) return;
    this.resendAt = LINE.now() + RESEND_MS;
    for (const [feed, { firing }] of this.sender.resends([this.subject()])) {
      if (firing.length === 0 && !feed.isFiring) continue;
      // Read again at its turn, so that it cannot bring back an alert that has ended meanwhile.
      this.enqueue(feed.destination, () =>
        feed.update(this.sender.resends([this.subject()]).get(feed) ?? { firing: [] }, LINE),
      );
    }
  }

  /** Waits for all that is queued, but gives up on a destination's queue once one message to it is lost. */
  async flush(): Promise<void> {
    this.flushes++;
    await Promise.all([...this.lanes.values()].map(({ working }) => working));
    this.flushes--;
  }

  private plan(type: string, data: object): void {
    const agent = this.agent.name;
    const settings = this.agent.settings();
    const destinations = destinationsOf(settings, agent);
    if (destinations.length === 0) return;
    const copy = structuredClone(data) as Json;
    const notice: NoticeRecord = { id: crypto.randomUUID(), type, agent, createdAt: this.now(), data: copy };
    for (const { id, status, destination: name } of planDeliveries(notice, settings, this.memory).deliveries) {
      const destination = destinations.find((each) => each.name === name);
      if (status !== "pending" || destination === undefined) continue;
      this.enqueue(destination, () => this.sender.send({ ...this.subject(), id, destination, notice }, LINE));
    }
  }

  private subject(): Subject {
    return { settings: this.agent.settings(), standing: this.agent.standing() };
  }

  private enqueue(destination: Destination, job: Job): void {
    const lane = this.lanes.get(identityOf(destination)) ?? { waiting: [], freeAt: 0, goneUntil: 0 };
    this.lanes.set(identityOf(destination), lane);
    const isFull = lane.waiting.push(job) > MAX_WAITING;
    if (isFull) lane.waiting.shift();
    lane.working ??= this.workOff(lane, destination);
    if (isFull) this.fail(destination, `${MAX_WAITING} messages were waiting, so the oldest was dropped`);
  }

  private async workOff(lane: Lane, destination: Destination): Promise<void> {
    // Lets the engine's caller go on first.
    await Promise.resolve();
    for (let job = lane.waiting.shift(); job; job = lane.waiting.shift()) {
      const failure = await this.attempt(job, lane, destination).catch(messageOf);
      if (failure === undefined) continue;
      const dropped = this.flushes > 0 ? lane.waiting.splice(0).length : 0;
      this.fail(
        destination,
        dropped > 0 ? `${failure}; closing dropped ${counted(dropped, "later message")}` : failure,
      );
    }
    lane.working = undefined;
  }

  /** Gives the reason if the message never arrived. */
  private async attempt(job: Job, lane: Lane, { type }: Destination): Promise<string | undefined> {
    if (LINE.now() < lane.goneUntil) return "it answered 410 to an earlier message";
    for (let tries = 0; ; tries++) {
      const wait = Math.min(lane.freeAt - LINE.now(), MAX_WAIT_MS);
      if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
      const { result, reason, waitMs } = await job();
      const delay = result === "unavailable" ? RETRY_DELAYS_MS[tries] : undefined;
      const pause = waitMs ?? jittered(delay ?? 0, Math.random());
      lane.freeAt = LINE.now() + Math.max(pause, type === "slack" ? SLACK_GAP_MS : 0);
      if (result === "gone") lane.goneUntil = LINE.now() + GONE_MS;
      if (delay === undefined) return result === "sent" ? undefined : reason;
    }
  }

  private fail(destination: Destination, reason: string): void {
    const what = isEscalation(destination) ? "the escalation webhook" : `a notification to ${destination.name}`;
    this.onFailure(`${what} failed: ${reason}`);
  }
}
