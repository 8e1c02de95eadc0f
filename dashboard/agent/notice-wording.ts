import type { Scorecard } from "../../src/core/engine/agent/scorecard.js";
import type { Finding } from "../../src/core/events/finding.js";
import { isObject } from "../../src/core/events/json.js";
import type { NotificationInfo } from "../../src/guard/client/api.js";
import { findingHref } from "../routing/route.js";
import { formatScore, labelOf, SCORE_LABELS } from "../ui/wording.js";

interface NoticeWording {
  title: string;
  detail?: string;
  /** The step that it is about. */
  href?: string;
}

export function wordNotice({ type, data }: NotificationInfo): NoticeWording {
  const fields = isObject(data) ? data : {};
  switch (type) {
    case "health.anomaly":
    case "health.escalated": {
      const finding = data as unknown as Finding;
      const title = `${type === "health.escalated" ? "Escalated: " : ""}${labelOf(finding.type)}`;
      return { title, detail: finding.description, href: finding.run === undefined ? undefined : findingHref(finding) };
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
        title: labelOf(type.replace(/^process\./, "")),
        detail: typeof fields.reason === "string" ? fields.reason : undefined,
      };
  }
}
