import type { Settings } from "../../core/config/settings.js";
import { AlertmanagerFeed, type AlertUpdate, RESEND_MS } from "./alertmanager.js";
import { alertsBegunBy, firingAlerts, type Standing } from "./alerts.js";
import { type Destination, destinationsOf, identityOf } from "./destination.js";
import type { Outcome, PostOptions, Transport } from "./post.js";
import type { NoticeRecord } from "./records.js";
import { sendSlack } from "./slack.js";
import { sendWebhook } from "./webhook.js";

/** What sending needs to know of an agent, as it is now. */
export interface AgentContext {
  settings: Settings;
  /** Absent for an agent that was only imported. */
  standing?: Standing;
  /** The start of links, where the settings have no `server.publicUrl`. */
  ownUrl?: string;
  /** Gives a transport for a destination that must not be reached by plain `fetch`. */
  transportFor?(destination: Destination): Transport | undefined;
}

interface Message {
  id: string;
  destination: Destination;
  notice: NoticeRecord;
  /** The earlier notices whose alerts this one ends. */
  ended: NoticeRecord[];
}

/** Makes one try at any kind of destination, and keeps Alertmanager's alerts alive. The `DeliveryLoop` decides when to try. */
export class Sender {
  private readonly feeds = new Map<string, AlertmanagerFeed>();
  private readonly refreshing = new Set<AlertmanagerFeed>();
  private refreshAt = 0;

  constructor(private readonly options: PostOptions) {}

  get isRefreshDue(): boolean {
    return this.options.now() >= this.refreshAt;
  }

  send({ id, destination, notice, ended }: Message, context: AgentContext): Promise<Outcome> {
    const { settings, standing } = context;
    const transport = context.transportFor?.(destination);
    const options = { ...this.options, transport };
    const server = settings.server.publicUrl ?? context.ownUrl;
    if (destination.type === "webhook") return sendWebhook(destination, id, notice, options, server);
    if (destination.type === "slack") return sendSlack(destination, notice, options, server);
    const firing = standing ? firingAlerts(destination, settings, standing) : [];
    const past = [...ended, notice].flatMap((each) => alertsBegunBy(each, destination));
    return this.feedOf(destination, transport).update({ agent: notice.agent, firing, past, server }, options);
  }

  /** Sends each Alertmanager all alerts that fire, and resolves the others. `everyAgent` must leave no agent out. */
  async refreshAlerts(
    everyAgent: () => Promise<AgentContext[]> | AgentContext[],
    onFailure: (destination: string, reason: string) => void,
  ): Promise<void> {
    this.refreshAt = this.options.now() + RESEND_MS;
    const updates = [...this.alertUpdates(await everyAgent())].filter(([feed]) => !this.refreshing.has(feed));
    const posts = updates.map(async ([feed, update]) => {
      this.refreshing.add(feed);
      const { result, reason } = await feed.update(update, this.options).finally(() => this.refreshing.delete(feed));
      if (result !== "sent" && result !== "interrupted") onFailure(feed.destination.name, reason);
    });
    await Promise.all(posts);
  }

  private alertUpdates(agents: AgentContext[]): Map<AlertmanagerFeed, AlertUpdate> {
    const updates = new Map<AlertmanagerFeed, AlertUpdate>();
    for (const { settings, standing, ownUrl, transportFor } of agents) {
      if (standing === undefined) continue;
      for (const destination of destinationsOf(settings, standing.agent)) {
        if (destination.type !== "alertmanager") continue;
        const feed = this.feedOf(destination, transportFor?.(destination));
        const update = updates.get(feed) ?? { firing: [], server: settings.server.publicUrl ?? ownUrl };
        update.firing.push(...firingAlerts(destination, settings, standing));
        updates.set(feed, update);
      }
    }
    for (const feed of this.feeds.values()) if (feed.isFiring && !updates.has(feed)) updates.set(feed, { firing: [] });
    return updates;
  }

  private feedOf(destination: Destination, transport?: Transport): AlertmanagerFeed {
    const key = `${transport === undefined} ${identityOf(destination)}`;
    const feed = this.feeds.get(key) ?? new AlertmanagerFeed(destination, transport);
    this.feeds.set(key, feed);
    return feed;
  }
}
