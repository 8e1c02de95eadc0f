import type { Settings } from "../../core/config/settings.js";
import { isObject } from "../../core/events/json.js";
import { formatTime } from "../../core/events/time.js";
import { remember } from "../../core/facts/bounded.js";
import type { AlertmanagerFeed } from "../../guard/notify/alertmanager.js";
import { type Destination, destinationsOf, identityOf } from "../../guard/notify/destination.js";
import type { Line, Outcome, Transport } from "../../guard/notify/post.js";
import type { Delivery, NoticeRecord } from "../../guard/notify/records.js";
import { afterTry, backOff, type DeliveryChange, GONE_MS } from "../../guard/notify/retry.js";
import { Sender, type Subject } from "../../guard/notify/sender.js";
import { SLACK_GAP_MS } from "../../guard/notify/slack.js";
import type { AgentRecord } from "../store/records.js";
import type { Store } from "../store/store.js";
import { findConflict, noticesEndedBy } from "./history.js";

interface CourierOptions {
  store: Store;
  settingsOf(record: AgentRecord | undefined, agent: string): Settings;
  random: () => number;
  line: Line;
  /** For URLs that came through the API. */
  guarded: Transport;
}

const MAX_GONE = 1000;

/** Carries a stored delivery to its destination as the config has it now, and says what became of it. */
export class Courier {
  /** The address of the server itself, if people can use it. */
  ownUrl?: string;
  private readonly sender = new Sender();
  private readonly goneUntil = new Map<string, number>();

  constructor(private readonly options: CourierOptions) {}

  /** `restMs` is how long the destination must then be left alone. Throws only if the store does. */
  async carry(delivery: Delivery, notice: NoticeRecord): Promise<{ change: DeliveryChange; restMs?: number }> {
    const { store, line, random } = this.options;
    const subject = this.subjectOf(await store.getAgent(notice.agent), notice.agent);
    const destination = destinationsOf(subject.settings, notice.agent).find(
      ({ name }) => name === delivery.destination,
    );
    const settle = (outcome: Outcome): DeliveryChange =>
      afterTry(outcome, destination?.type, delivery.attempts, line.now(), random());
    // Tried again all the same: during a rollout, another replica may know it.
    if (!destination) return { change: settle({ result: "refused", reason: "it is no longer in the config" }) };

    const goneUntil = this.goneUntil.get(identityOf(destination)) ?? 0;
    if (goneUntil > line.now()) {
      const reason = `it answered 410 to an earlier message, and is not called until ${formatTime(goneUntil)}`;
      return { change: settle({ result: "gone", reason }) };
    }
    const holdsState = destination.type === "alertmanager";
    const held = holdsState ? undefined : await this.holdBack(delivery, notice);
    if (held) return { change: held };

    const earlier = holdsState ? await noticesEndedBy(store, notice, destination.name) : [];
    const parcel = { ...subject, id: delivery.id, destination, notice, earlier };
    const outcome = await this.sender.send(parcel, line);
    if (line.signal?.aborted && outcome.result === "unavailable") {
      return { change: { status: "pending", reason: outcome.reason, dueAt: line.now() } };
    }
    if (outcome.result === "gone") remember(this.goneUntil, identityOf(destination), line.now() + GONE_MS, MAX_GONE);
    return { change: settle(outcome), restMs: outcome.waitMs ?? (destination.type === "slack" ? SLACK_GAP_MS : 0) };
  }

  /** For each Alertmanager, the job that brings it up to date with the whole fleet. */
  async resends(): Promise<{ feed: AlertmanagerFeed; send(): Promise<Outcome> }[]> {
    const records = await this.options.store.listAgents();
    const updates = this.sender.resends(records.map((record) => this.subjectOf(record, record.name)));
    return [...updates].map(([feed, update]) => ({ feed, send: () => feed.update(update, this.options.line) }));
  }

  private subjectOf(record: AgentRecord | undefined, agent: string): Subject {
    const standing = record?.lastHeardAt === undefined ? undefined : record.reading;
    const settings = this.options.settingsOf(record, agent);
    const isGuarded = (key: Destination["key"]): boolean =>
      !settings.server.allowPrivateWebhooks && Boolean(key.split(".").reduce<unknown>(childOf, record?.overrides));
    return {
      settings,
      standing,
      ownUrl: this.ownUrl,
      transportFor: ({ key }) => (isGuarded(key) ? this.options.guarded : undefined),
    };
  }

  private async holdBack(delivery: Delivery, notice: NoticeRecord): Promise<DeliveryChange | undefined> {
    const { store, line, random } = this.options;
    const conflict = await findConflict(store, notice, delivery.destination);
    if (conflict === undefined) return undefined;
    const now = line.now();
    if (conflict.kind === "outdated") {
      return { status: "suppressed", reason: `a later ${conflict.type} arrived first`, dueAt: now };
    }
    const dueAt = Math.min(Math.max(conflict.delivery.dueAt, now) + 1000, now + backOff(delivery.attempts, random()));
    return { status: "pending", reason: `it waits for the ${conflict.type} before it`, dueAt };
  }
}

function childOf(value: unknown, key: string): unknown {
  return isObject(value) ? value[key] : undefined;
}
