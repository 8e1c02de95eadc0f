import { fitsPattern } from "../../core/config/name-pattern.js";
import type { AlertSettings } from "../../core/config/server-settings.js";
import type { Scores } from "../../core/engine/agent/scorecard.js";
import { SEVERITY_RANK, type Severity } from "../../core/events/finding.js";
import type { Destination } from "./destination.js";

// Each `why` function gives the reason for holding a notification back, or undefined to let it pass.

export const ALERT_EVENTS = ["health.degraded", "health.critical"];

/** These mostly repeat `health.anomaly` and `health.recovered`, so a destination has to ask for them. */
const ON_REQUEST = ["health.escalated", "health.healthy", "incident.acknowledged", "incident.resolved"];

export function whyNotEvent({ events }: Destination, type: string): string | undefined {
  if (events === undefined) {
    return ON_REQUEST.includes(type) ? `${type} goes only to destinations that list it in events` : undefined;
  }
  if (events.some((pattern) => fitsPattern(pattern, type))) return undefined;
  return `${type} is not among the destination's events (${events.join(", ") || "none"})`;
}

export function whyNotAgent({ agents }: Destination, agent: string): string | undefined {
  if (agents === undefined || agents.some((pattern) => fitsPattern(pattern, agent))) return undefined;
  return `the agent is not among the destination's agents (${agents.join(", ") || "none"})`;
}

export function whyNotSeverity({ minSeverity }: Destination, severity: Severity): string | undefined {
  if (minSeverity === undefined || SEVERITY_RANK[severity] >= SEVERITY_RANK[minSeverity]) return undefined;
  return `its severity, ${severity}, is below the destination's minSeverity, ${minSeverity}`;
}

export function whyNoAlert({ enabled, thresholds }: AlertSettings, scores?: Scores): string | undefined {
  if (!enabled) return "healthScorecard.alerts.enabled is false";
  const limits = Object.entries(thresholds) as [keyof Scores, number][];
  if (scores === undefined || limits.length === 0) return undefined;
  if (limits.some(([name, limit]) => scores[name] < limit)) return undefined;
  const standings = limits.map(([name, limit]) => `${name} is ${scores[name]}, not below ${limit}`);
  return `no score is below healthScorecard.alerts.thresholds: ${standings.join("; ")}`;
}
