import type { HealthSettings } from "../../config/settings.js";
import { copyFinding, type Finding, SEVERITY_RANK } from "../../events/finding.js";
import { formatTime } from "../../events/time.js";
import { remember, slide } from "../../facts/bounded.js";
import type { Attribution, IncidentExample, Resolution } from "./incident.js";
import { type IncidentsState, type TrackedIncident, worstOf } from "./incident-state.js";

// The changes of one incident: open → acknowledged → resolved, and open again at a relapse.

const MAX_RESOLVED = 30;
const MAX_EXAMPLES = 3;
const MAX_SESSIONS = 100;

/** Opens the incident for this alarm, unless it is open or acknowledged already. */
export function open(
  state: IncidentsState,
  tracked: TrackedIncident,
  { severity, time }: Finding,
  now: number | undefined,
  { recoveryTime }: HealthSettings,
): void {
  const { incident, resolvedAt } = tracked;
  state.unresolved.set(incident.id, tracked);
  if (!state.resolved.delete(incident.id)) return;
  const isSoon = now !== undefined && resolvedAt !== undefined && now - resolvedAt < recoveryTime * 1000;
  tracked.isFlapping = isSoon && incident.resolved?.how === "recovered";
  tracked.told = tracked.isEscalated = tracked.otherCauses = incident.acknowledged = incident.resolved = undefined;
  Object.assign(incident, { state: "open", severity, types: [], examples: [], isHarm: false, openedAt: time });
  incident.relapses++;
}

export function addAlarm(tracked: TrackedIncident, finding: Finding, isHarm: boolean): void {
  const { incident, anomalies } = tracked;
  const { type, severity, time, run } = finding;
  incident.alarms++;
  incident.isHarm ||= isHarm;
  if (SEVERITY_RANK[severity] > SEVERITY_RANK[incident.severity]) incident.severity = severity;
  if (!incident.types.includes(type)) incident.types.push(type);
  // A copy, since the finding goes on changing with its episode.
  anomalies[incident.types.indexOf(type)] = copyFinding(finding);
  if (run === undefined || !incident.examples.some((example) => example.run === run)) {
    if (incident.examples.length === MAX_EXAMPLES) incident.examples.splice(1, 1);
    incident.examples.push(exampleOf(finding));
  }
  tracked.inRun = run;
  seenAt(tracked, time);
}

/** An earlier example of the same detector takes the alarm's place, if there is one. */
export function removeAlarm(tracked: TrackedIncident, { id, type }: Finding): void {
  const { incident } = tracked;
  incident.alarms--;
  incident.examples = incident.examples.filter((example) => example.id !== id);
  const earlier = incident.examples.findLast((example) => example.type === type);
  tracked.anomalies = tracked.anomalies.flatMap((anomaly) => {
    if (anomaly.id !== id) return [anomaly];
    return earlier ? [{ ...anomaly, ...earlier, evidence: {}, steps: [] }] : [];
  });
  if (tracked.anomalies.length === 0) return;
  incident.types = tracked.anomalies.map((anomaly) => anomaly.type);
  incident.severity = worstOf(tracked.anomalies)?.severity ?? incident.severity;
}

/** The incident says what one of its findings says now. */
export function follow({ incident, anomalies }: TrackedIncident, finding: Finding): void {
  const index = anomalies.findIndex(({ id }) => id === finding.id);
  // An update replaces a finding's evidence and steps, so they can be shared.
  if (index >= 0) anomalies[index] = { ...finding };
  incident.examples = incident.examples.map((each) => (each.id === finding.id ? exampleOf(finding) : each));
}

/** Times in this one format sort as text. */
export function seenAt({ incident }: TrackedIncident, time: string | undefined): void {
  if (time === undefined) return;
  if (time <= (incident.firstSeen ?? time)) incident.firstSeen = time;
  if (time >= (incident.lastSeen ?? time)) incident.lastSeen = time;
}

/** The trouble has shown again, so the evidence of a recovery starts from nothing. */
export function restartRecovery(tracked: TrackedIncident, time: number | undefined, now: number | undefined): void {
  tracked.incident.cleanRuns = 0;
  tracked.quietSince = now;
  if (time !== undefined) tracked.quietSinceSenderTime = Math.max(time, tracked.quietSinceSenderTime ?? time);
}

export function addRun(tracked: TrackedIncident, session: string | undefined, tokens: number): void {
  const { incident, sessions } = tracked;
  incident.runs++;
  incident.tokens += tokens;
  if (session === undefined || sessions.includes(session)) return;
  incident.sessions++;
  slide(sessions, session, MAX_SESSIONS);
}

export function resolve(
  state: IncidentsState,
  tracked: TrackedIncident,
  resolution: Attribution & { how: Resolution },
  now: number | undefined,
): void {
  const { incident } = tracked;
  if (state.unresolved.delete(incident.id)) remember(state.resolved, incident.id, tracked, MAX_RESOLVED);
  Object.assign(incident, { state: "resolved", resolved: { ...resolution, time: formatTime(now) } });
  Object.assign(tracked, {
    anomalies: [],
    inRun: undefined,
    hasUnblamedRate: undefined,
    resolvedAt: now,
    hasShownAgain: false,
  });
}

function exampleOf({ id, type, severity, description, run, step, time }: Finding): IncidentExample {
  return { id, type, severity, description, run, step, time };
}
