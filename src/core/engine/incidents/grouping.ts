import { FAILING } from "../../detectors/cause.js";
import type { Detector } from "../../detectors/detector.js";
import type { Cause, Finding } from "../../events/finding.js";
import { hashJson } from "../../events/hash.js";
import { remember } from "../../facts/bounded.js";
import { arePatternsAlike } from "../../facts/results/error-pattern.js";
import type { Rules } from "../rules.js";
import type { IncidentsState, TrackedIncident } from "./incident-state.js";

/** Further causes share one incident, so that errors which are all different page nobody without end. */
const MAX_UNRESOLVED_PER_TOOL = 10;
const MAX_UNRESOLVED_PER_GROUP = 30;
/** A new cause that has come this often behind a handled incident gets one of its own, up to twice the limit. */
const ALARMS_OF_NEW_TROUBLE = 5;
const MAX_OTHER_CAUSES = 50;

export function incidentId(agent: string, group: string, { tool, error }: Cause): string {
  return hashJson([agent, group, tool ?? null, error ?? null]);
}

/** The incident with this cause. An unresolved one may differ in words that either error had to leave blank. */
export function withCause(
  state: IncidentsState,
  agent: string,
  group: string,
  cause: Cause,
): TrackedIncident | undefined {
  const id = incidentId(agent, group, cause);
  const isAlike = ({ incident }: TrackedIncident): boolean =>
    incident.tool === cause.tool && arePatternsAlike(incident.error, cause.error);
  return state.unresolved.get(id) ?? unresolvedIn(state, group).find(isAlike) ?? state.resolved.get(id);
}

/** The incident that an alarm belongs to. It may be a resolved one, or a new one that the state does not hold yet. */
export function incidentFor(state: IncidentsState, finding: Finding, rules: Rules): TrackedIncident {
  const { agent, type, cause = {} } = finding;
  const group = groupOf(rules, type);
  const related = unresolvedIn(state, group);
  const unblamed = related.find((each) => each.hasUnblamedRate && each.incident.types.includes(type));
  if (unblamed && isRate(rules, type)) return unblamed;
  const found = withCause(state, agent, group, cause);
  if (found && found.incident.state !== "resolved") return found;
  const isToolFull = related.filter(({ incident }) => incident.tool === cause.tool).length >= MAX_UNRESOLVED_PER_TOOL;
  if (!isToolFull && related.length < MAX_UNRESOLVED_PER_GROUP) return found ?? newIncident(finding, rules);
  const ofTool = hashJson([agent, group, cause.tool ?? null]);
  const tool = related.length < MAX_UNRESOLVED_PER_GROUP || state.unresolved.has(ofTool) ? cause.tool : undefined;
  const id = hashJson([agent, group, tool ?? null]);
  const summary = group === FAILING ? "calls or runs that fail or repeat" : summaryOf(rules, type);
  const title = `Further causes: ${titleOf(group, summary, { tool })}`;
  return known(state, id) ?? newIncident({ ...finding, cause: { tool } }, rules, id, title);
}

/**
 * An incident can take in failures with other causes: through a rate, or as further causes. Once people have handled
 * it, that would hide a new trouble, so a cause that was not there before and keeps coming gets an incident of its own.
 */
export function incidentForNewTrouble(
  state: IncidentsState,
  host: TrackedIncident,
  finding: Finding & { cause: Cause },
  { rules, isHandled }: { rules: Rules; isHandled: boolean },
): TrackedIncident | undefined {
  const { agent, cause } = finding;
  const id = incidentId(agent, host.group, cause);
  host.otherCauses ??= new Map();
  const before = host.otherCauses.get(id) ?? (isHandled ? 0 : -Infinity);
  if (remember(host.otherCauses, id, before + 1, MAX_OTHER_CAUSES) < ALARMS_OF_NEW_TROUBLE) return undefined;
  const hasRoom = state.unresolved.has(id) || unresolvedIn(state, host.group).length < 2 * MAX_UNRESOLVED_PER_GROUP;
  return hasRoom ? (known(state, id) ?? newIncident(finding, rules)) : undefined;
}

/** Whether the detector judges a level across runs, such as a rate, which is itself the evidence of many runs. */
export function isRateDetector(detector: Detector | undefined): boolean {
  return detector?.acrossRuns?.stillHolds !== undefined;
}

export function isRate({ detectors }: Rules, type: string): boolean {
  return isRateDetector(detectors.get(type)?.detector);
}

export function known(state: IncidentsState, id: string | undefined): TrackedIncident | undefined {
  return id === undefined ? undefined : (state.unresolved.get(id) ?? state.resolved.get(id));
}

function unresolvedIn(state: IncidentsState, group: string): TrackedIncident[] {
  return [...state.unresolved.values()].filter((each) => each.group === group);
}

function groupOf({ detectors }: Rules, type: string): string {
  return detectors.get(type)?.detector.group ?? type;
}

function summaryOf({ detectors }: Rules, type: string): string {
  return detectors.get(type)?.detector.summary ?? type;
}

function titleOf(group: string, summary: string, { tool, error }: Cause = {}): string {
  if (group === FAILING && error) return `${tool ? `${tool} fails` : "Runs fail"}: ${error}`;
  const particulars = [tool, error].filter(Boolean).join(": ");
  return particulars ? `${summary} (${particulars})` : summary;
}

function newIncident(first: Finding, rules: Rules, ownId?: string, ownTitle?: string): TrackedIncident {
  const { agent, type, severity, cause, time: firstSeen } = first;
  const group = groupOf(rules, type);
  const id = ownId ?? incidentId(agent, group, cause ?? {});
  const title = ownTitle ?? titleOf(group, summaryOf(rules, type), cause);
  const totals = { alarms: 0, runs: 0, sessions: 0, tokens: 0, relapses: 0, cleanRuns: 0 };
  const about = { title, ...cause, severity, types: [], isHarm: false };
  return {
    incident: { id, agent, state: "open", ...about, firstSeen, openedAt: firstSeen, ...totals, examples: [] },
    group,
    anomalies: [],
    sessions: [],
  };
}
