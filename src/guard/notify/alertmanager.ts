import { formatTime } from "../../core/events/time.js";
import type { Alert } from "./alerts.js";
import type { Destination } from "./destination.js";
import { linkTo } from "./links.js";
import { type Outcome, type PostOptions, postJson, type Transport } from "./post.js";

export const RESEND_MS = 60_000;
/** An alert that is not sent again ends by itself after this long, so neither a crash nor a race leaves it stuck. */
const LIFETIME_MS = 4 * RESEND_MS;
const ALERTS_PER_POST = 500;
const ALERTS_PATH = "/api/v2/alerts";

export interface AlertUpdate {
  /** The agent whose alerts are updated. Without one, those of all agents are. */
  agent?: string;
  /** The alerts that fire now. An alert that was sent before and is missing here is resolved. */
  firing: Alert[];
  /** Alerts to resolve unless they fire, even if this process never sent them. */
  past?: Alert[];
  /** Where people reach the server. */
  server?: string;
}

interface Posting {
  alert: Alert;
  startsAt: number;
  endsAt: number;
}

/** Keeps one Alertmanager's alerts the same as the agents' present troubles. */
export class AlertmanagerFeed {
  private readonly sent = new Map<string, Posting>();
  private previous: Promise<unknown> = Promise.resolve();

  constructor(
    readonly destination: Destination,
    private readonly transport?: Transport,
  ) {}

  get isFiring(): boolean {
    return this.sent.size > 0;
  }

  /** Updates are posted one after the other, so that an older one cannot revive an alert that a newer one resolved. */
  update(update: AlertUpdate, options: PostOptions): Promise<Outcome> {
    const posting = this.previous.then(() => this.post(update, options));
    this.previous = posting.catch(() => {});
    return posting;
  }

  private async post(update: AlertUpdate, options: PostOptions): Promise<Outcome> {
    const now = options.now();
    const postings = this.postingsFor(update, now);
    const destination = { ...this.destination, url: alertsUrl(this.destination.url) };
    let outcome: Outcome = { result: "sent", reason: "there was nothing to tell it" };
    for (let from = 0; from < postings.length && outcome.result === "sent"; from += ALERTS_PER_POST) {
      const batch = postings.slice(from, from + ALERTS_PER_POST);
      const body = JSON.stringify(batch.map((posting) => wireForm(posting, update.server)));
      outcome = await postJson(destination, body, { ...options, transport: this.transport });
      for (const posting of batch) {
        // A post that failed may still have arrived, so its alerts are remembered too.
        if (posting.endsAt > now) this.sent.set(keyOf(posting.alert), posting);
        else if (outcome.result === "sent") this.sent.delete(keyOf(posting.alert));
      }
    }
    return outcome;
  }

  private postingsFor({ agent, firing, past = [] }: AlertUpdate, now: number): Posting[] {
    const postings = new Map<string, Posting>();
    const add = (alert: Alert, endsAt: number): void => {
      const startsAt = Math.min(this.sent.get(keyOf(alert))?.startsAt ?? alert.since ?? now, now);
      postings.set(keyOf(alert), { alert, startsAt, endsAt });
    };
    for (const alert of past) add(alert, now);
    for (const [key, { alert, endsAt }] of this.sent) {
      if (endsAt < now) this.sent.delete(key);
      else if (agent === undefined || alert.labels.agent === agent) add(alert, now);
    }
    for (const alert of firing) add(alert, now + LIFETIME_MS);
    return [...postings.values()];
  }
}

function keyOf({ labels }: Alert): string {
  return JSON.stringify(labels);
}

function wireForm({ alert: { labels, wording, view }, startsAt, endsAt }: Posting, server?: string): object {
  return {
    labels,
    annotations: { summary: wording.title, description: wording.detail, context: wording.context },
    startsAt: formatTime(startsAt),
    endsAt: formatTime(endsAt),
    generatorURL: linkTo(server, view),
  };
}

/** The config may give Alertmanager's own address or that of its alerts. */
function alertsUrl(given: string): string {
  try {
    const url = new URL(given);
    const path = url.pathname.replace(/\/$/, "");
    url.pathname = path.endsWith(ALERTS_PATH) ? path : path + ALERTS_PATH;
    return url.href;
  } catch {
    // `postJson` reports the invalid URL.
    return given;
  }
}
