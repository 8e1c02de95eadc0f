import type { Scorecard } from "../../src/core/engine/agent/scorecard.js";
import type { AnnouncedAnomaly, Announcement, Incident } from "../../src/core/engine/incidents/incident.js";
import type { Finding } from "../../src/core/events/finding.js";
import { isObject } from "../../src/core/events/json.js";
import { printable } from "../../src/core/events/printable.js";
import type { NotificationInfo } from "../../src/guard/client/api.js";
import { wordStanding } from "../incidents/incident-looks.js";
import { findingHref, incidentHref } from "../routing/route.js";
import { formatScore, labelOf, SCORE_LABELS } from "../ui/wording.js";

interface NoticeWording {
  title: string;
  detail?: string;
  /** The incident or the step that it is about. */
  href?: string;
}

const OPENINGS: Record<Announcement["reason"], string> = {
  opened: "",
  repeat: "",
  worse: "Worse: ",
  relapse: "Relapse: ",
  reminder: "Reminder: ",
};

export function wordNotice({ type, data }: NotificationInfo): NoticeWording {
  const fields = isObject(data) ? data : {};
  switch (type) {
    case "health.anomaly":
    case "health.escalated": {
      const finding = data as unknown as Finding & Partial<AnnouncedAnomaly>;
      const { announcement, incident, run, description } = finding;
      const opening = type === "health.escalated" ? "Escalated: " : OPENINGS[announcement?.reason ?? "opened"];
      const step = run === undefined ? undefined : findingHref(finding);
      return {
        title: opening + labelOf(finding.type),
        detail: description,
        href: incident ? incidentHref(incident) : step,
      };
    }
    case "incident.acknowledged":
    case "incident.resolved": {
      const incident = data as unknown as Incident;
      return { title: printable(wordStanding(incident)), detail: incident.title, href: incidentHref(incident.id) };
    }
    case "health.recovered": {
      const types = [fields.types].flat().map((each) => labelOf(String(each)).toLowerCase());
      return { title: "Recovered", detail: `No longer open: ${types.join(", ")}.` };
    }
    case "health.healthy":
    case "health.degraded":
    case "health.critical": {
      const { status, scores } = data as unknown as Scorecard;
      const parts = Object.entries(SCORE_LABELS).map(
        ([score, label]) => `${label} ${formatScore(scores[score as keyof typeof scores])}`,
      );
      return { title: `Turned ${status}`, detail: parts.join(" · ") };
    }
    default:
      return {
        title: labelOf(type.replace(/^process\./, "")) + (fields.warning ? ", but nothing will obey it" : ""),
        detail: typeof fields.reason === "string" ? fields.reason : undefined,
      };
  }
}
