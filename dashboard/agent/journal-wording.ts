import { isObject, type Json } from "../../src/core/events/json.js";
import type { JournalEntry } from "../../src/guard/client/api.js";
import { wordScope } from "../incidents/silence-button.js";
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

const PAUSED_RUN: EntryWording = { title: "Run ended by a pause", tone: "neutral", icon: "pause" };

const INCIDENT_ACTS = new Map<unknown, EntryWording>([
  ["acknowledge", { title: "Incident acknowledged", tone: "accent", icon: "user" }],
  ["resolve", { title: "Incident resolved", tone: "accent", icon: "check-circle" }],
  ["falseAlarm", { title: "False alarm", tone: "accent", icon: "ban" }],
]);

/** At level `full`, an agent's own event may bear any of these types, with any data. */
export function wordEntry({ entry_type: type, data }: JournalEntry): EntryWording {
  const status = String(data.status);
  const end = Object.hasOwn(RUN_ENDS, status) ? RUN_ENDS[status] : undefined;
  if (type === "invocation_result" && end) {
    if (data.paused === true && status !== "ok") return { ...PAUSED_RUN, detail: textOf(data.run) };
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
  const act = INCIDENT_ACTS.get(data.action);
  if (type === "incident_change" && act) return { ...act, detail: attributed(textOf(data.title), data.by, data.note) };
  if (type === "silence_change" && isObject(data.silence)) {
    const { agent, detector, tool, by, reason } = data.silence;
    const scope = wordScope({ agent: textOf(agent), detector: textOf(detector), tool: textOf(tool) });
    return data.action === "end"
      ? { title: "Silence ended", tone: "accent", icon: "bell", detail: attributed(scope, data.by, data.note) }
      : { title: "Silenced", tone: "accent", icon: "bell-off", detail: attributed(scope, by, reason) };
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

/** Who and why come first, since the line is cut short. */
function attributed(subject: string | undefined, by: Json | undefined, why: Json | undefined): string {
  return [by && `By ${textOf(by)}`, textOf(why), subject].filter(Boolean).join(" · ");
}

function textOf(value: Json | undefined): string | undefined {
  return typeof value === "string" || value === undefined ? value : JSON.stringify(value);
}
