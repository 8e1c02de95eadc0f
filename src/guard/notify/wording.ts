import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { Finding } from "../../core/events/finding.js";
import { isObject } from "../../core/events/json.js";
import type { NoticeRecord } from "./records.js";

/** A notification as plain text for people. It holds agents' text, so each destination must escape it. */
export interface Wording {
  title: string;
  detail?: string;
  /** Where to look, in a few words. */
  context?: string;
}

export const TEST_EVENT = "telltale.test";

export function wordNotice({ type, agent, data }: NoticeRecord): Wording {
  const fields = isObject(data) ? data : {};
  switch (type) {
    case "health.anomaly":
      return wordAnomaly(agent, data as unknown as Finding);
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
    default:
      return {
        title: `${agent}: ${type.replace(".", " ")}`,
        detail: typeof fields.reason === "string" ? fields.reason : undefined,
      };
  }
}

export function wordAnomaly(agent: string, { type, severity, description, run, step }: Finding): Wording {
  const context = run === undefined ? undefined : `Run ${run}${step === undefined ? "" : `, step ${step}`}`;
  return { title: `${agent}: ${type} (${severity})`, detail: description, context };
}

export function wordScorecard(agent: string, { status, scores, warnings }: Scorecard): Wording {
  const parts = `reliability ${scores.reliability}, efficiency ${scores.efficiency}, memory hygiene ${scores.memoryHygiene}`;
  const lines = [`Score ${scores.composite}: ${parts}.`, ...warnings.slice(0, 5).map(({ message }) => message)];
  if (warnings.length > 5) lines.push(`And ${warnings.length - 5} more.`);
  return { title: `${agent} is ${status}`, detail: lines.join("\n") };
}
