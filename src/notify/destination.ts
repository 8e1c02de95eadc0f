import type { DestinationSettings } from "../config/server-settings.js";
import type { Settings } from "../config/settings.js";

/** An entry of `notifications`, or a shorthand for one, with its defaults filled in. */
export interface Destination extends DestinationSettings {
  /** Unique among one agent's destinations, and no secret. */
  name: string;
  type: NonNullable<DestinationSettings["type"]>;
  /** It is `health.escalation.webhookUrl`. */
  isEscalation?: boolean;
}

/** Everywhere that an agent's notifications can go. Without an agent: those that all agents share. */
export function destinationsOf(settings: Settings, agent?: string): Destination[] {
  const alertWebhooks = settings.healthScorecard.alerts.webhooks.map(({ on = ["degraded", "critical"], ...rest }) => ({
    ...rest,
    name: `alerts ${hostOf(rest.url)}`,
    events: on.map((status) => `health.${status}`),
  }));
  const url = settings.health.escalation?.webhookUrl;
  // Named after the agent, since each may have a URL of its own and deliveries queue by name.
  const name = agent === undefined ? "escalation" : `escalation of ${agent}`;
  const escalation = url ? [{ name, url, events: ["health.escalated"], isEscalation: true }] : [];
  const entries: DestinationSettings[] = [...settings.notifications, ...alertWebhooks, ...escalation];
  const taken = new Set<string>();
  return entries.map((entry) => {
    const type = entry.type ?? "webhook";
    return { ...entry, type, name: takeName(entry.name ?? `${type} ${hostOf(entry.url)}`, taken) };
  });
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
