import { causeIn } from "../../detectors/cause.js";
import type { Finding } from "../../events/finding.js";
import type { AgentState } from "../agent/agent-state.js";
import { incidentFor, isRate } from "../incidents/grouping.js";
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
  const findings = [...anomalies.values()].map(({ finding }) => finding);
  for (const finding of findings) finding.cause = causeIn(finding.evidence);
  const counted = new Set<string>();
  for (const { finding, inRun } of anomalies.values()) {
    const { type, subject, run, severity } = finding;
    // A rate named no cause then, so it takes that of another alarm of its run.
    const ofRun = isRate(rules, type) ? findings.find((each) => each.run === run && each.cause) : undefined;
    finding.cause ??= ofRun?.cause;
    const tracked = incidentFor(incidents, finding, rules);
    const { id } = tracked.incident;
    finding.incident = id;
    open(incidents, tracked, finding, undefined, rules.settings.health);
    addAlarm(tracked, finding, rules.detectors.get(type)?.detector.isHarm === true);
    tracked.inRun = inRun;
    if (isRate(rules, type)) tracked.hasUnblamedRate = true;
    if (unrecovered.has(type) && tracked.told !== "high") tracked.told = severity;
    if (run !== undefined && !counted.has(`${id} ${run}`)) addRun(tracked, undefined, 0);
    counted.add(`${id} ${run}`);
    if (inRun !== undefined)
      incidents.affected.set(inRun, [...new Set([...(incidents.affected.get(inRun) ?? []), id])]);
    for (const listed of kept.list) if (listed.type === type && listed.subject === subject) listed.incident = id;
  }
  Object.assign(agent, { anomalies: kept, incidents });
}
