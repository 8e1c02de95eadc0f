import type { DestinationSettings } from "../../core/config/server-settings.js";
import type { Settings } from "../../core/config/settings.js";
import { hashJson } from "../../core/events/hash.js";

/** An entry of `notifications`, or a shorthand for one, with its defaults filled in. */
export interface Destination extends DestinationSettings {
  /** Unique among one agent's destinations. It holds no secret, so it is what logs and the store show. */
  name: string;
  type: NonNullable<DestinationSettings["type"]>;
  /** The config key that it comes from. */
  key: "notifications" | "healthScorecard.alerts.webhooks" | "health.escalation.webhookUrl";
}

type Entry = DestinationSettings & Pick<Destination, "key">;

/** Everywhere that an agent's notifications can go. Without an agent: those that all agents share. */
export function destinationsOf(settings: Settings, agent?: string): Destination[] {
  const entries: Entry[] = settings.notifications.map((entry) => ({ ...entry, key: "notifications" }));
  for (const { on = ["degraded", "critical"], ...entry } of settings.healthScorecard.alerts.webhooks) {
    const events = on.map((status) => `health.${status}`);
    entries.push({ ...entry, key: "healthScorecard.alerts.webhooks", name: `alerts ${hostOf(entry.url)}`, events });
  }
  const { webhookUrl: url, secret } = settings.health.escalation ?? {};
  const name = escalationName(agent);
  if (url) entries.push({ key: "health.escalation.webhookUrl", name, url, secret, events: ["health.escalated"] });
  const taken = new Set<string>();
  return entries.map((entry) => {
    const type = entry.type ?? "webhook";
    return { ...entry, type, name: takeName(entry.name ?? `${type} ${hostOf(entry.url)}`, taken) };
  });
}

/** The name includes the agent's, because deliveries queue by name and each agent may have a URL of its own. */
export function escalationName(agent?: string): string {
  return agent === undefined ? "escalation" : `escalation of ${agent}`;
}

export function isEscalation({ key }: Destination): boolean {
  return key === "health.escalation.webhookUrl";
}

/** Equal for destinations that are the same in name, address and credentials. It holds secrets: never show it. */
export function identityOf({ name, url, headers }: Destination): string {
  return JSON.stringify([name, url, headers]);
}

/** Tells destinations of one name apart. It is short, so that it can be stored without giving the URL away. */
export function addressOf(destination: Destination): string {
  return hashJson(identityOf(destination)).slice(0, 6);
}

function takeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted} (${number})`;
  taken.add(name);
  return name;
}

function hostOf(url: string): string {
  try {
    return new URL(url).host;
  } catch {
    return "with an invalid URL";
  }
}
