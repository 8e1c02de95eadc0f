import { causeIn } from "../../detectors/cause.js";
import type { Finding } from "../../events/finding.js";
import type { AgentState } from "../agent/agent-state.js";
import { incidentFor } from "../incidents/grouping.js";
import { createIncidentsState } from "../incidents/incident-state.js";
import { addAlarm, addRun, open } from "../incidents/lifecycle.js";
import type { Rules } from "../rules.js";

/** Version 1 kept an open anomaly for each type and subject, and the types that it had announced. */
interface ReleasedAnomalies {
  open: Map<string, { finding: Finding; inRun?: string }>;
  unrecovered: Set<string>;
}

/** Groups the open anomalies of a state of version 1 into incidents. Their timers start when they are first judged. */
export function upgradeAnomalies(agent: AgentState, rules: Rules): void {
  const { open: anomalies, unrecovered, ...kept } = agent.anomalies as AgentState["anomalies"] & ReleasedAnomalies;
  const incidents = { ...createIncidentsState(), unrecovered };
  const counted = new Set<string>();
  const isRate = ({ type }: Finding): boolean =>
    rules.detectors.get(type)?.detector.acrossRuns?.stillHolds !== undefined;
  // Rates come last, so that each can join the incident that its run has shown.
  const ordered = [...anomalies.values()].sort((one, other) => +isRate(one.finding) - +isRate(other.finding));
  for (const { finding, inRun } of ordered) {
    const { type, subject, run, severity } = finding;
    finding.cause = causeIn(finding.evidence);
    const tracked = incidentFor(incidents, finding, rules);
    const { id } = tracked.incident;
    finding.incident = id;
    open(incidents, tracked, finding, undefined, rules.settings.health);
    addAlarm(tracked, finding, rules.detectors.get(type)?.detector.isHarm === true);
    tracked.inRun = inRun;
    if (isRate(finding)) tracked.hasUnblamedRate = true;
    if (unrecovered.has(type) && tracked.told !== "high") tracked.told = severity;
    if (run !== undefined && !counted.has(`${id} ${run}`)) addRun(tracked, undefined, 0);
    counted.add(`${id} ${run}`);
    if (run !== undefined) incidents.affected.set(run, [...(incidents.affected.get(run) ?? []), id]);
    for (const listed of kept.list) if (listed.type === type && listed.subject === subject) listed.incident = id;
  }
  // The runs that have ended were only needed to tell which incident a rate belongs to.
  const openRuns = new Set([...anomalies.values()].map(({ inRun }) => inRun));
  for (const run of incidents.affected.keys()) if (!openRuns.has(run)) incidents.affected.delete(run);
  Object.assign(agent, { anomalies: kept, incidents });
}
