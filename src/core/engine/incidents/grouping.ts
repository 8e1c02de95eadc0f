import { FAILING } from "../../detectors/cause.js";
import type { Cause, Finding } from "../../events/finding.js";
import { hashJson } from "../../events/hash.js";
import type { Rules } from "../rules.js";
import type { IncidentsState, TrackedIncident } from "./incident-state.js";

/** Further causes share one incident, so that errors which are all different page nobody without end. */
const MAX_UNRESOLVED_PER_GROUP = 10;

export function incidentId(agent: string, group: string, { tool, error }: Cause): string {
  return hashJson([agent, group, tool ?? null, error ?? null]);
}

/** The incident that an alarm belongs to. It may be a resolved one, or a new one that the state does not hold yet. */
export function incidentFor(state: IncidentsState, finding: Finding, rules: Rules): TrackedIncident {
  const { agent, type } = finding;
  const detector = rules.detectors.get(type)?.detector;
  const group = detector?.group ?? type;
  const related = [...state.unresolved.values()].filter((each) => each.group === group);
  const unblamed = related.find((each) => each.hasUnblamedRate && each.incident.types.includes(type));
  if (unblamed && isRate(rules, type)) return unblamed;
  // A rate's window still holds old failures after their incident is resolved, and they are no relapse.
  const isStale =
    isRate(rules, type) && state.resolved.get(incidentId(agent, group, finding.cause ?? {}))?.hasShownAgain === false;
  const cause = isStale ? undefined : finding.cause;
  const id = incidentId(agent, group, cause ?? {});
  const unresolved = state.unresolved.get(id);
  if (unresolved) return unresolved;
  const summary = detector?.summary ?? type;
  if (related.length < MAX_UNRESOLVED_PER_GROUP) {
    return known(state, id) ?? newIncident(id, finding, group, titleOf(group, summary, cause), cause);
  }
  const overflow = hashJson([agent, group]);
  const title = `Further causes: ${group === FAILING ? "calls or runs that fail or repeat" : summary}`;
  return known(state, overflow) ?? newIncident(overflow, finding, group, title);
}

/** Whether the detector judges a level across runs, such as a rate, which is itself the evidence of many runs. */
export function isRate({ detectors }: Rules, type: string): boolean {
  return detectors.get(type)?.detector.acrossRuns?.stillHolds !== undefined;
}

export function known(state: IncidentsState, id: string | undefined): TrackedIncident | undefined {
  return id === undefined ? undefined : (state.unresolved.get(id) ?? state.resolved.get(id));
}

function titleOf(group: string, summary: string, { tool, error }: Cause = {}): string {
  if (group === FAILING && error) return `${tool ? `${tool} fails` : "Runs fail"}: ${error}`;
  const particulars = [tool, error].filter(Boolean).join(": ");
  return particulars ? `${summary} (${particulars})` : summary;
}

function newIncident(id: string, first: Finding, group: string, title: string, cause?: Cause): TrackedIncident {
  const { agent, severity, time: firstSeen } = first;
  const totals = { alarms: 0, runs: 0, sessions: 0, tokens: 0, relapses: 0, cleanRuns: 0 };
  const about = { title, ...cause, severity, types: [], isHarm: false };
  return {
    incident: { id, agent, state: "open", ...about, firstSeen, openedAt: firstSeen, ...totals, examples: [] },
    group,
    anomalies: [],
    sessions: [],
  };
}
