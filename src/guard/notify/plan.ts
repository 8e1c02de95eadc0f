import type { AlertSettings } from "../../core/config/server-settings.js";
import type { Settings } from "../../core/config/settings.js";
import { BAND_RANK, type HealthBand, type Scorecard } from "../../core/engine/agent/scorecard.js";
import type { Finding } from "../../core/events/finding.js";
import { hashJson } from "../../core/events/hash.js";
import { isObject, type JsonObject, setOwn } from "../../core/events/json.js";
import { formatTime } from "../../core/events/time.js";
import { type Destination, destinationsOf, isEscalation } from "./destination.js";
import { ALERT_EVENTS, whyNoAlert, whyNotAgent, whyNotEvent, whyNotSeverity } from "./filters.js";
import type { Delivery, NoticeRecord } from "./records.js";

/** What one destination has last been told of one agent. */
type Told = { status?: HealthBand; statusAt?: number; hasAnomaly?: boolean };

const ANOMALY_EVENTS = ["health.anomaly", "health.recovered", "incident.resolved"];
const SCORECARD_EVENTS = [...ALERT_EVENTS, "health.healthy"];

/**
 * Decides who is told of a notice: one delivery for each destination, pending or suppressed with its reason.
 * A notice that comes `suppressed` goes to nobody. The result has `suppressed` when nobody is told. `memory` belongs to the notice's agent, and its key `told` is changed in place.
 */
export function planDeliveries(
  notice: NoticeRecord,
  settings: Settings,
  memory: JsonObject,
): { deliveries: Delivery[]; suppressed?: string } {
  const before = (isObject(memory.told) ? memory.told : {}) as Record<string, Told>;
  const after: Record<string, Told> = {};
  const deliveries: Delivery[] = [];
  for (const destination of destinationsOf(settings, notice.agent)) {
    if (isEscalation(destination) && notice.type !== "health.escalated") continue;
    const { name } = destination;
    const told = Object.hasOwn(before, name) ? { ...before[name] } : {};
    const reason = notice.suppressed ?? whyNot(notice, destination, settings.healthScorecard.alerts, told);
    if (reason === undefined) noteTold(notice, told);
    if (Object.keys(told).length > 0) setOwn(after, name, told);
    deliveries.push({
      id: `msg_${hashJson([notice.id, notice.agent, notice.type, name])}`,
      noticeId: notice.id,
      destination: name,
      ...(reason === undefined ? { status: "pending" } : { status: "suppressed", reason }),
      attempts: 0,
      dueAt: notice.createdAt,
      updatedAt: notice.createdAt,
    });
  }
  memory.told = after;
  if (deliveries.some(({ status }) => status === "pending")) return { deliveries };
  const reasons = [...new Set(deliveries.map(({ reason }) => reason))];
  return { deliveries, suppressed: reasons.join("; ") || "no destination is configured; add one to notifications" };
}

function whyNot(notice: NoticeRecord, destination: Destination, alerts: AlertSettings, told: Told): string | undefined {
  const { type, agent } = notice;
  const isAlertmanager = destination.type === "alertmanager";
  const filtered =
    whyNotAgent(destination, agent) ?? (isAlertmanager ? whyNotAlertmanager : whyNotEvent)(destination, type);
  if (filtered !== undefined) return filtered;
  if (type === "health.anomaly" || type === "health.escalated") {
    return whyNotSeverity(destination, notice.severity ?? (notice.data as unknown as Finding).severity);
  }
  if (type === "health.recovered" && destination.minSeverity === "high" && !told.hasAnomaly) {
    return whyNoAllClear(destination, ["health.anomaly"]);
  }
  if (!SCORECARD_EVENTS.includes(type)) return undefined;
  const { status, scores } = notice.data as unknown as Scorecard;
  const unwanted = whyNoAlert(alerts, status === "healthy" ? undefined : scores);
  // Alertmanager holds a state and paces its own messages, so it must hear of every change.
  if (unwanted !== undefined || isAlertmanager) return unwanted;
  if (status !== "healthy") return whyCoolingDown(status, notice.createdAt, alerts, told);
  return (told.status ?? "healthy") === "healthy" ? whyNoAllClear(destination, ALERT_EVENTS) : undefined;
}

/** An Alertmanager that takes an alert must also get the events that resolve it, whatever its `events` say. */
function whyNotAlertmanager(destination: Destination, type: string): string | undefined {
  if (ANOMALY_EVENTS.includes(type)) return whyNotEvent(destination, "health.anomaly");
  if (!SCORECARD_EVENTS.includes(type)) return "Alertmanager takes only anomalies and scorecard alerts";
  return takesAny(destination, ALERT_EVENTS) ? undefined : whyNotEvent(destination, "health.degraded");
}

/** A destination that was not told of a trouble, because of a filter or a cooldown, is not told of its end. */
function whyNoAllClear(destination: Destination, beginnings: string[]): string | undefined {
  return takesAny(destination, beginnings) ? "the destination was not told of the trouble that this ends" : undefined;
}

function whyCoolingDown(status: HealthBand, now: number, alerts: AlertSettings, told: Told): string | undefined {
  if (told.status === undefined || told.statusAt === undefined) return undefined;
  const until = told.statusAt + alerts.cooldownMinutes * 60_000;
  if (BAND_RANK[status] > BAND_RANK[told.status] || Math.max(now, told.statusAt) >= until) return undefined;
  return `a ${told.status} alert went out at ${formatTime(told.statusAt)}, and healthScorecard.alerts.cooldownMinutes holds back any that is no worse until ${formatTime(until)}`;
}

function takesAny(destination: Destination, types: string[]): boolean {
  return types.some((type) => whyNotEvent(destination, type) === undefined);
}

function noteTold({ type, data, createdAt }: NoticeRecord, told: Told): void {
  if (type === "health.anomaly") told.hasAnomaly = true;
  if (type === "health.recovered") delete told.hasAnomaly;
  if (!SCORECARD_EVENTS.includes(type)) return;
  told.status = (data as unknown as Scorecard).status;
  told.statusAt = createdAt;
}
