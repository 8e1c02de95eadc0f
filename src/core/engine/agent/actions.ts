import type { AnomalyAction } from "../../config/settings.js";
import { copyFinding, type Finding } from "../../events/finding.js";
import { formatTime } from "../../events/time.js";
import { remember } from "../../facts/bounded.js";
import type { Effects } from "../effects.js";
import { silenceOn } from "../incidents/announcing.js";
import type { TrackedIncident } from "../incidents/incident-state.js";
import type { Moment } from "../incidents/incidents.js";
import { describeSilence } from "../incidents/silences.js";
import type { Rules } from "../rules.js";
import type { Agent } from "./agent-state.js";
import { noteDowntime, overdueSince } from "./score-signals.js";

// What happens to the whole agent after an alarm: an escalation, and a pause. Every alarm counts, announced or not.

/** When an alarm's pause begins: with its run's end, at once, or, in a scan, not at all. */
export type Timing = "atRunEnd" | "now" | "never";

/** When a step happened, and when its actions are taken. */
export type Occasion = Moment & { timing: Timing };

/** Holds a pause that nobody has asked for by name. */
const OWN = "application";
/** A run that still shows its alarm after this long is not waited for, since it may never end. */
const MAX_WAIT_MS = 300_000;

export function act(
  agent: Agent,
  finding: Finding,
  tracked: TrackedIncident,
  { time, now, timing }: Occasion,
  effects: Effects,
): void {
  const { state, rules } = agent;
  const action = actionFor(rules, finding);
  if (action === "log" || timing === "never") return;
  const anomaly = copyFinding(finding);
  if (action === "escalate" && !tracked.isEscalated) {
    const silence = silenceOn(state.incidents, tracked, finding, now);
    tracked.isEscalated = silence === undefined;
    if (silence) effects.withheld.push({ type: "health.escalated", anomaly, reason: describeSilence(silence) });
    else effects.notices.push({ type: "health.escalated", data: anomaly });
  }
  const { run } = finding;
  if (timing === "now" || run === undefined) pauseFor(agent, anomaly, time, effects);
  else if (state.pendingActions.has(run)) pauseIfOverdue(agent, finding, { time, now }, effects);
  else remember(state.pendingActions, run, { anomaly, since: now }, rules.settings.limits.maxOpenRuns);
}

/** For an alarm whose episode goes on. */
export function pauseIfOverdue(agent: Agent, finding: Finding, { time, now }: Moment, effects: Effects): void {
  const since = agent.state.pendingActions.get(finding.run ?? "")?.since;
  const isOverdue = since !== undefined && now !== undefined && now - since >= MAX_WAIT_MS;
  if (isOverdue && actionFor(agent.rules, finding) !== "log") pauseAfterRun(agent, finding.run ?? "", time, effects);
}

/** Begins the pause that has waited for this run, if one has. */
export function pauseAfterRun(agent: Agent, run: string, time: number | undefined, effects: Effects): void {
  const pending = agent.state.pendingActions.get(run);
  agent.state.pendingActions.delete(run);
  // The config may have changed since the alarm was raised.
  if (pending && actionFor(agent.rules, pending.anomaly) !== "log") pauseFor(agent, pending.anomaly, time, effects);
}

export function pause(owner: Agent, reason: string, time: number | undefined, effects: Effects, by = OWN): void {
  const { agent, rules, state } = owner;
  const earlier = state.pause;
  const holders = [...new Set([...(earlier ? (earlier.holders ?? [OWN]) : []), by])];
  const since = overdueSince(state.lastActiveAt, rules.settings, time) ?? time;
  state.pause = { since, reason, ...earlier, holders };
  if (!earlier) effects.notices.push({ type: "process.suspended", data: { agent, time: formatTime(time), reason } });
}

export function resume({ agent, state }: Agent, time: number, effects: Effects, by?: string): void {
  if (state.pause === undefined) return;
  state.pause.holders = (state.pause.holders ?? [OWN]).filter((holder) => holder !== by);
  if (by !== undefined && state.pause.holders.length > 0) return;
  noteDowntime(state.scores, state.pause.since ?? time, time);
  state.pause = undefined;
  state.lastActiveAt = Math.max(state.lastActiveAt ?? 0, time);
  // Whoever resumes the agent has dealt with the alarms so far. A further one is acted on afresh.
  state.pendingActions.clear();
  for (const tracked of state.incidents.unresolved.values()) tracked.isEscalated = undefined;
  effects.notices.push({ type: "process.resumed", data: { agent, time: formatTime(time) } });
}

function pauseFor(agent: Agent, { type, description }: Finding, time: number | undefined, effects: Effects): void {
  pause(agent, `${type}: ${description}`, time, effects);
}

/** An escalation without a target only logs. */
function actionFor({ detectors, settings }: Rules, { type }: Finding): AnomalyAction {
  const action = detectors.get(type)?.action ?? "log";
  const { webhookUrl, eventType } = settings.health.escalation ?? {};
  return action === "escalate" && !webhookUrl && !eventType ? "log" : action;
}
