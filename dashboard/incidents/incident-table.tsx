import type { JSX } from "preact";
import type { IncidentInfo } from "../../src/guard/client/incident-api.js";
import { agentHref, incidentHref } from "../routing/route.js";
import { SeverityBadge } from "../ui/badge.js";
import { RowList } from "../ui/row-list.js";
import { Sentence, Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, labelOf } from "../ui/wording.js";
import { IncidentBadges, wordStanding } from "./incident-looks.js";

const HEAD = ["Severity", "Incident", "Agent", "State", "Affected", "Last seen"];

export function IncidentTable(props: { label: string; incidents: IncidentInfo[]; question: string }): JSX.Element {
  const head = HEAD.map((label) => <th key={label}>{label}</th>);
  return (
    <RowList label={props.label} class="incident-table" head={head} rows={props.incidents} question={props.question}>
      {(incident) => <IncidentRow key={incident.id} incident={incident} />}
    </RowList>
  );
}

function IncidentRow({ incident }: { incident: IncidentInfo }): JSX.Element {
  const { id, agent, state, title, severity, types, runs, sessions, relapses, lastSeen } = incident;
  const details = [
    types.map(labelOf).join(", "),
    relapses > 0 && counted(relapses, "relapse"),
    state !== "open" && wordStanding(incident),
  ];
  return (
    <tr>
      <td class="incident-severity">
        <SeverityBadge severity={severity} />
      </td>
      <th class="incident-what" scope="row">
        <a href={incidentHref(id)} data-row>
          <Sentence>{title}</Sentence>
          <span class="row-detail">
            <Text>{details.filter(Boolean).join(" · ")}</Text>
          </span>
        </a>
      </th>
      <td class="incident-agent">
        <a class="row-link" href={agentHref(agent)}>
          <Text truncate>{agent}</Text>
        </a>
      </td>
      <td class="incident-state cluster">
        <IncidentBadges incident={incident} />
      </td>
      <td class="incident-affected numeric">
        {counted(runs, "run")}
        {sessions > 0 && <span class="row-detail">{counted(sessions, "session")}</span>}
      </td>
      <td class="incident-when">
        <Time value={lastSeen} />
      </td>
    </tr>
  );
}
