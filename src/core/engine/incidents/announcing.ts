import type { HealthSettings } from "../../config/settings.js";
import { copyFinding, type Finding, SEVERITY_RANK } from "../../events/finding.js";
import type { Effects } from "../effects.js";
import type { Rules } from "../rules.js";
import type { Announcement } from "./incident.js";
import { type IncidentsState, type TrackedIncident, worstOf } from "./incident-state.js";
import { isLasting, isMending } from "./recovery.js";
import { describeSilence, type Silence, silenceOf } from "./silences.js";

// Whether people are told of an incident. Each decision has a named reason, which answers "why was I not paged?".

/** Announces a new alarm, or says why not. */
export function announceAlarm(
  state: IncidentsState,
  tracked: TrackedIncident,
  anomaly: Finding,
  { now, health }: { now: number | undefined; health: HealthSettings },
  effects: Effects,
): void {
  const { id, acknowledged } = tracked.incident;
  const silence = silenceOn(state, tracked, anomaly, now);
  const reason = newsIn(tracked, anomaly) ?? (health.cooldown === 0 && !acknowledged ? "repeat" : undefined);
  if (reason && !silence) {
    announce(state, tracked, anomaly, reason, now, effects);
    return;
  }
  const handled = acknowledged ? `was acknowledged${acknowledged.by ? ` by ${acknowledged.by}` : ""}` : "was announced";
  const why = silence ? describeSilence(silence) : `it is part of the incident ${id}, which ${handled}`;
  effects.withheld.push({ type: "health.anomaly", anomaly, reason: why });
}

/** Announces a lasting incident if a silence has kept it from people until now, or if a reminder is due. */
export function remind(
  state: IncidentsState,
  tracked: TrackedIncident,
  { now, rules }: { now: number; rules: Rules },
  effects: Effects,
): void {
  if (tracked.incident.state !== "open" || !isLasting(tracked, rules)) return;
  const anomaly = audibleAnomaly(state, tracked, now);
  const isDue = now >= remindAt(tracked, rules) && !isMending(tracked, rules);
  const reason = anomaly && (newsIn(tracked, anomaly) ?? (isDue ? "reminder" : undefined));
  if (anomaly && reason) announce(state, tracked, anomaly, reason, now, effects);
}

export function remindAt({ toldAt = Infinity }: TrackedIncident, { settings }: Rules): number {
  return toldAt + (settings.health.remindEvery || Infinity) * 1000;
}

/** The worst of its anomalies that no silence covers. */
export function audibleAnomaly(state: IncidentsState, tracked: TrackedIncident, now?: number): Finding | undefined {
  return worstOf(tracked.anomalies.filter((anomaly) => !silenceOn(state, tracked, anomaly, now)));
}

export function silenceOn(
  { silences }: IncidentsState,
  { incident }: TrackedIncident,
  { type, cause }: Finding,
  now: number | undefined,
): Silence | undefined {
  return silenceOf(silences, { type, tool: cause?.tool ?? incident.tool }, now);
}

function newsIn({ told, incident }: TrackedIncident, { severity }: Finding): Announcement["reason"] | undefined {
  if (told !== undefined) return SEVERITY_RANK[severity] > SEVERITY_RANK[told] ? "worse" : undefined;
  // Someone who has acknowledged it during a silence knows of it.
  if (incident.acknowledged) return undefined;
  return incident.relapses > 0 ? "relapse" : "opened";
}

function announce(
  state: IncidentsState,
  tracked: TrackedIncident,
  anomaly: Finding,
  reason: Announcement["reason"],
  now: number | undefined,
  effects: Effects,
): void {
  const { title, openedAt, runs, waste, types } = tracked.incident;
  if (newsIn(tracked, anomaly)) tracked.told = anomaly.severity;
  tracked.toldAt = now;
  for (const type of types) state.unrecovered.add(type);
  const announcement = { reason, title, openedAt, runs, ...(waste && { waste }) };
  effects.notices.push({ type: "health.anomaly", data: { ...copyFinding(anomaly), announcement } });
}
