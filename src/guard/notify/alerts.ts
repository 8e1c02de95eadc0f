import type { Settings } from "../../core/config/settings.js";
import { bandOf, type Scorecard } from "../../core/engine/agent/scorecard.js";
import type { AgentReading, IncidentStanding } from "../../core/engine/view.js";
import type { Finding, Severity } from "../../core/events/finding.js";
import { parseTime } from "../../core/events/time.js";
import type { Destination } from "./destination.js";
import { ALERT_EVENTS, whyNoAlert, whyNotAgent, whyNotEvent, whyNotSeverity } from "./filters.js";
import { viewOf } from "./links.js";
import type { NoticeRecord } from "./records.js";
import { type Wording, wordAnomaly, wordScorecard } from "./wording.js";

/** An alert in Alertmanager. Its labels identify it, so whatever can change while it fires belongs in its wording. */
export interface Alert {
  labels: { alertname: string; agent: string; severity: string; type?: string; incident?: string; status?: string };
  wording: Wording;
  /** Where the dashboard shows it. */
  view: string;
  /** Unix milliseconds. */
  since?: number;
}

/** An agent's present health, from which its alerts are worked out. */
export type Standing = Pick<AgentReading, "agent" | "openAnomalies" | "incidents" | "scorecard" | "isStatusSilenced">;

/** The words that Alertmanager's routes usually match. */
const SEVERITY_LABEL: Record<Severity, string> = { high: "critical", medium: "warning", low: "info" };

/** One alert for each incident that is not silenced, and one for low scores, as far as the destination takes them. */
export function firingAlerts(destination: Destination, settings: Settings, standing: Standing): Alert[] {
  const { agent, openAnomalies, incidents, scorecard } = standing;
  const { healthScorecard } = settings;
  if (whyNotAgent(destination, agent)) return [];
  const alerts = incidents.flatMap((incident) => {
    const anomaly = openAnomalies.find(({ id }) => id === incident.audible);
    const isTaken =
      anomaly && !whyNotEvent(destination, "health.anomaly") && !whyNotSeverity(destination, anomaly.severity);
    return isTaken ? [anomalyAlert(agent, anomaly, incident)] : [];
  });
  const isAlerting =
    bandOf(scorecard.scores, scorecard.signals, healthScorecard) !== "healthy" &&
    healthScorecard.enabled &&
    !standing.isStatusSilenced &&
    !whyNotEvent(destination, `health.${scorecard.status}`) &&
    !whyNoAlert(healthScorecard.alerts, scorecard.scores);
  return isAlerting ? [...alerts, scorecardAlert(agent, scorecard)] : alerts;
}

/** The alert that a notice begins, if it begins one for this destination. */
export function alertsBegunBy({ type, agent, data }: NoticeRecord, destination: Destination): Alert[] {
  if (whyNotEvent(destination, type)) return [];
  if (type === "health.anomaly") return [anomalyAlert(agent, data as unknown as Finding)];
  return ALERT_EVENTS.includes(type) ? [scorecardAlert(agent, data as unknown as Scorecard)] : [];
}

function anomalyAlert(agent: string, anomaly: Finding, spread?: IncidentStanding): Alert {
  const { type, incident, severity, time } = anomaly;
  return {
    labels: { alertname: "TelltaleAnomaly", agent, type, incident, severity: SEVERITY_LABEL[severity] },
    wording: wordAnomaly(agent, anomaly, spread),
    view: viewOf(agent, anomaly),
    since: parseTime(spread?.openedAt ?? time),
  };
}

function scorecardAlert(agent: string, scorecard: Scorecard): Alert {
  const { status } = scorecard;
  return {
    labels: { alertname: "TelltaleScorecard", agent, status, severity: status === "critical" ? "critical" : "warning" },
    wording: wordScorecard(agent, scorecard),
    view: viewOf(agent),
  };
}
