import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { AnnouncedAnomaly, Announcement, Incident } from "../../core/engine/incidents/incident.js";
import { counted } from "../../core/events/excerpt.js";
import type { Finding } from "../../core/events/finding.js";
import { isObject } from "../../core/events/json.js";
import { describeWaste } from "../../core/events/waste.js";
import type { NoticeRecord } from "./records.js";

/** A notification as plain text for people. It holds agents' text, so each destination must escape it. */
export interface Wording {
  title: string;
  detail?: string;
  /** Where to look, in a few words. */
  context?: string;
}

export const TEST_EVENT = "telltale.test";

const OPENINGS: Record<Announcement["reason"], string> = {
  opened: "",
  repeat: "",
  worse: "Worse: ",
  relapse: "Again: ",
  reminder: "Still open: ",
};

export function wordNotice({ type, agent, data }: NoticeRecord): Wording {
  const fields = isObject(data) ? data : {};
  switch (type) {
    case "health.anomaly": {
      const { announcement, ...anomaly } = data as unknown as Finding & Partial<AnnouncedAnomaly>;
      const wording = wordAnomaly(agent, anomaly, announcement);
      return { ...wording, title: `${OPENINGS[announcement?.reason ?? "opened"]}${wording.title}` };
    }
    case "incident.acknowledged":
    case "incident.resolved": {
      const { state, title, acknowledged, resolved } = data as unknown as Incident;
      const { by, note } = resolved ?? acknowledged ?? {};
      const what = resolved?.how === "falseAlarm" ? "marked as a false alarm" : state;
      return { title: `${agent}: an incident was ${what}${by ? ` by ${by}` : ""}`, detail: title, context: note };
    }
    case "health.escalated": {
      const wording = wordAnomaly(agent, data as unknown as Finding);
      return { ...wording, title: `Escalated: ${wording.title}` };
    }
    case "health.recovered":
      return { title: `${agent} has recovered`, detail: `No longer: ${[fields.types].flat().join(", ")}.` };
    case "health.healthy":
    case "health.degraded":
    case "health.critical":
      return wordScorecard(agent, data as unknown as Scorecard);
    case TEST_EVENT:
      return { title: "Test from Telltale", detail: String(fields.message) };
    default: {
      const { reason, warning } = fields;
      return {
        title: `${agent}: ${type.replace(".", " ")}${warning ? ", but nothing will obey it" : ""}`,
        detail: [reason, warning].filter((text) => typeof text === "string").join("\n") || undefined,
      };
    }
  }
}

export function wordAnomaly(
  agent: string,
  anomaly: Finding,
  spread?: Pick<Incident, "title" | "runs" | "waste">,
): Wording {
  const { type, severity, description, run, step, incident } = anomaly;
  const place = run !== undefined && `Run ${run}${step === undefined ? "" : `, step ${step}`}`;
  const runs = spread && spread.runs > 1 ? `, in ${counted(spread.runs, "run")}` : "";
  const about = incident !== undefined && `Incident ${incident}${runs}${spread ? `: ${spread.title}` : ""}`;
  const wasted = describeWaste(spread?.waste ?? anomaly.waste);
  const context = [place, about, wasted && `Wasted so far: ${wasted}`].filter(Boolean).join(". ") || undefined;
  return { title: `${agent}: ${type} (${severity})`, detail: description, context };
}

export function wordScorecard(agent: string, { status, scores, warnings }: Scorecard): Wording {
  const parts = `reliability ${scores.reliability}, efficiency ${scores.efficiency}, memory hygiene ${scores.memoryHygiene}`;
  const lines = [`Score ${scores.composite}: ${parts}.`, ...warnings.slice(0, 5).map(({ message }) => message)];
  if (warnings.length > 5) lines.push(`And ${warnings.length - 5} more.`);
  return { title: `${agent} is ${status}`, detail: lines.join("\n") };
}
