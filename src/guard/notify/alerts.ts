import type { Settings } from "../../core/config/settings.js";
import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { AgentReading } from "../../core/engine/view.js";
import type { Finding, Severity } from "../../core/events/finding.js";
import { parseTime } from "../../core/events/time.js";
import type { Destination } from "./destination.js";
import { ALERT_EVENTS, whyNoAlert, whyNotAgent, whyNotEvent, whyNotSeverity } from "./filters.js";
import { viewOf } from "./links.js";
import type { NoticeRecord } from "./records.js";
import { type Wording, wordAnomaly, wordScorecard } from "./wording.js";

/** An alert in Alertmanager. Its labels identify it, so whatever can change while it fires belongs in its wording. */
export interface Alert {
  labels: { alertname: string; agent: string; severity: string; type?: string; status?: string };
  wording: Wording;
  /** Where the dashboard shows it. */
  view: string;
  /** Unix milliseconds. */
  since?: number;
}

/** An agent's present health, from which its alerts are worked out. */
export type Standing = Pick<AgentReading, "agent" | "openAnomalies" | "scorecard">;

/** The words that Alertmanager's routes usually match. */
const SEVERITY_LABEL: Record<Severity, string> = { high: "critical", medium: "warning", low: "info" };

/** The agent's present troubles that pass the destination's filters. */
export function firingAlerts(destination: Destination, settings: Settings, standing: Standing): Alert[] {
  const { agent, openAnomalies, scorecard } = standing;
  if (whyNotAgent(destination, agent)) return [];
  const alerts = openAnomalies
    .filter(({ severity }) => !whyNotEvent(destination, "health.anomaly") && !whyNotSeverity(destination, severity))
    .map((anomaly) => anomalyAlert(agent, anomaly));
  const isAlerting =
    scorecard.status !== "healthy" &&
    settings.healthScorecard.enabled &&
    !whyNotEvent(destination, `health.${scorecard.status}`) &&
    !whyNoAlert(settings.healthScorecard.alerts, scorecard.scores);
  return isAlerting ? [...alerts, scorecardAlert(agent, scorecard)] : alerts;
}

/** The alert that a notice begins, if it begins one for this destination. */
export function alertsBegunBy({ type, agent, data }: NoticeRecord, destination: Destination): Alert[] {
  if (whyNotEvent(destination, type)) return [];
  if (type === "health.anomaly") return [anomalyAlert(agent, data as unknown as Finding)];
  return ALERT_EVENTS.includes(type) ? [scorecardAlert(agent, data as unknown as Scorecard)] : [];
}

function anomalyAlert(agent: string, anomaly: Finding): Alert {
  return {
    labels: { alertname: "TelltaleAnomaly", agent, type: anomaly.type, severity: SEVERITY_LABEL[anomaly.severity] },
    wording: wordAnomaly(agent, anomaly),
    view: viewOf(agent, anomaly),
    since: parseTime(anomaly.time),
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
