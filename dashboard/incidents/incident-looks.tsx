import type { JSX } from "preact";
import { HEALTHY_ABOVE, type Scorecard } from "../../src/core/engine/agent/scorecard.js";
import type { Incident, IncidentState, Resolution } from "../../src/core/engine/incidents/incident.js";
import type { IncidentInfo } from "../../src/guard/client/incident-api.js";
import { Badge, type Look } from "../ui/badge.js";
import { labelOf } from "../ui/wording.js";

export const UNRESOLVED: readonly IncidentState[] = ["open", "acknowledged"];

export const INCIDENT_LOOKS: Record<IncidentState, Look> = {
  open: { tone: "bad", icon: "flag" },
  acknowledged: { tone: "accent", icon: "user" },
  resolved: { tone: "good", icon: "check-circle" },
};

const RESOLUTIONS: Record<Resolution, string> = {
  recovered: "Recovered",
  expired: "Expired",
  person: "Resolved",
  falseAlarm: "Marked as a false alarm",
  withdrawn: "Withdrawn after late events",
};

/** Whether the scores alone would make the agent healthy. A score under its floor always has a warning. */
export function isDegradedByIncident(agent: Pick<Scorecard, "status" | "scores" | "warnings">): boolean {
  const { status, scores, warnings } = agent;
  return status === "degraded" && scores.composite > HEALTHY_ABOVE && warnings.every(({ kind }) => kind !== "score");
}

/** The last thing that happened to it, such as "Acknowledged by Ada". */
export function wordStanding({
  state,
  acknowledged,
  resolved,
}: Pick<Incident, "state" | "acknowledged" | "resolved">): string {
  const { by } = resolved ?? acknowledged ?? {};
  return `${resolved ? RESOLUTIONS[resolved.how] : labelOf(state)}${by ? ` by ${by}` : ""}`;
}

export function IncidentBadges({ incident, hidesOpen }: { incident: IncidentInfo; hidesOpen?: boolean }): JSX.Element {
  const { state, resolved, silence } = incident;
  return (
    <>
      {!(hidesOpen && state === "open") && (
        <Badge {...INCIDENT_LOOKS[state]}>{resolved?.how === "falseAlarm" ? "False alarm" : labelOf(state)}</Badge>
      )}
      {silence && <Badge icon="bell-off">Silenced</Badge>}
    </>
  );
}
