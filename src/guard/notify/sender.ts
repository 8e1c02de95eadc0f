import type { Settings } from "../../core/config/settings.js";
import { AlertmanagerFeed, type AlertUpdate } from "./alertmanager.js";
import { alertsBegunBy, firingAlerts, type Standing } from "./alerts.js";
import { type Destination, destinationsOf, identityOf } from "./destination.js";
import type { Line, Outcome, Transport } from "./post.js";
import type { NoticeRecord } from "./records.js";
import { sendSlack } from "./slack.js";
import { sendWebhook } from "./webhook.js";

/** An agent as it is now. It has no standing if it has never been heard from live. */
export interface Subject {
  settings: Settings;
  standing?: Standing;
  /** For links, where the settings have no `server.publicUrl`. */
  ownUrl?: string;
  /** Gives a transport for those of its destinations that `fetch` must not be trusted with. */
  transportFor?(destination: Destination): Transport | undefined;
}

interface Parcel extends Subject {
  id: string;
  destination: Destination;
  notice: NoticeRecord;
  /** The notices whose alerts this one may end. */
  earlier?: NoticeRecord[];
}

/** Makes one try at any kind of destination. When to try is up to the server's `Deliverer` and the library's `Notifier`. */
export class Sender {
  private readonly feeds = new Map<string, AlertmanagerFeed>();

  send(parcel: Parcel, plainLine: Line): Promise<Outcome> {
    const { id, destination, notice, settings, standing, earlier = [] } = parcel;
    const transport = parcel.transportFor?.(destination);
    const line = { ...plainLine, transport };
    const server = settings.server.publicUrl ?? parcel.ownUrl;
    if (destination.type === "webhook") return sendWebhook(destination, id, notice, line, server);
    if (destination.type === "slack") return sendSlack(destination, notice, line, server);
    const firing = standing ? firingAlerts(destination, settings, standing) : [];
    const past = [...earlier, notice].flatMap((each) => alertsBegunBy(each, destination));
    return this.feedOf(destination, transport).update({ agent: notice.agent, firing, past, server }, line);
  }

  get isFiring(): boolean {
    return [...this.feeds.values()].some((feed) => feed.isFiring);
  }

  /** What each Alertmanager must be sent so that its alerts are those of `subjects`, who are all the agents there are. */
  resends(subjects: Subject[]): Map<AlertmanagerFeed, AlertUpdate> {
    const updates = new Map<AlertmanagerFeed, AlertUpdate>();
    for (const { settings, standing, ownUrl, transportFor } of subjects) {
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
