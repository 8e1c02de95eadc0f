import type { Json } from "../../src/core/events/json.js";
import type { JournalEntry } from "../../src/guard/client/api.js";
import type { Look } from "../ui/badge.js";
import { counted, labelOf } from "../ui/wording.js";
import { leavesOf } from "./thresholds/draft.js";

interface EntryWording extends Look {
  title: string;
  detail?: string;
}

const RUN_ENDS: Record<string, EntryWording> = {
  ok: { title: "Run finished", tone: "neutral", icon: "check" },
  error: { title: "Run failed", tone: "bad", icon: "octagon" },
  stopped: { title: "Run stopped", tone: "bad", icon: "shield" },
  cancelled: { title: "Run cancelled", tone: "neutral", icon: "ban" },
};

/** At level `full`, an agent's own event may bear any of these types, with any data. */
export function wordEntry({ entry_type: type, data }: JournalEntry): EntryWording {
  const status = String(data.status);
  const end = Object.hasOwn(RUN_ENDS, status) ? RUN_ENDS[status] : undefined;
  if (type === "invocation_result" && end) {
    return {
      ...end,
      title: `${end.title}${data.will_retry ? ", to be retried" : ""}`,
      detail: textOf(data.error ?? data.response) || textOf(data.run),
    };
  }
  if (type === "state_change" && typeof data.to === "string") {
    const isResume = data.from === "suspended" && data.to === "running";
    const icon = data.to === "suspended" ? "pause" : data.to === "running" ? "play" : "stop";
    return {
      title: isResume ? "Resumed" : labelOf(data.to),
      tone: data.to === "failed" ? "bad" : "accent",
      icon,
      detail: textOf(data.reason),
    };
  }
  if (type === "config_change") {
    const set = leavesOf(data.overrides).map(([path, value]) => `${path} = ${JSON.stringify(value)}`);
    const detail = set.length === 0 ? "Back to the config file" : `Now overridden: ${set.join(", ")}`;
    return { title: "Config changed", tone: "accent", icon: "sliders", detail };
  }
  if (type === "anomalies_cleared" && typeof data.cleared === "number") {
    return { title: `Cleared ${counted(data.cleared, "anomaly", "anomalies")}`, tone: "accent", icon: "check-circle" };
  }
  if (type === "dead_letter")
    return { title: "Trigger refused", tone: "bad", icon: "ban", detail: textOf(data.reason) };
  if (type === "error")
    return { title: "Error", tone: "bad", icon: "warning", detail: textOf(data.message ?? data.error) };
  const { agent, run, id, time, session, ...own } = data;
  return {
    title: labelOf(type),
    tone: "neutral",
    icon: "dot",
    detail: Object.keys(own).length > 0 ? textOf(own) : undefined,
  };
}

function textOf(value: Json | undefined): string | undefined {
  return typeof value === "string" || value === undefined ? value : JSON.stringify(value);
}
