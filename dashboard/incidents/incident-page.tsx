import type { JSX } from "preact";
import type { Settings } from "../../src/core/config/settings.js";
import type { Incident } from "../../src/core/engine/incidents/incident.js";
import type { DetectorInfo } from "../../src/guard/client/api.js";
import type { IncidentInfo } from "../../src/guard/client/incident-api.js";
import type { AgentConfig } from "../../src/guard/client/orchestration-client.js";
import { api, useSession } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { FindingsTable } from "../findings/findings-table.js";
import { useRoute, useTitle } from "../routing/navigation.js";
import { agentHref, incidentsHref } from "../routing/route.js";
import { SeverityBadge } from "../ui/badge.js";
import { Card, PageHeader } from "../ui/page.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { Sentence, Text } from "../ui/text.js";
import { labelOf } from "../ui/wording.js";
import { IncidentActions } from "./incident-actions.js";
import { IncidentExamples } from "./incident-examples.js";
import { IncidentBadges } from "./incident-looks.js";
import { IncidentSummary } from "./incident-summary.js";
import { Silences } from "./silences.js";
import { SuggestionCard } from "./suggestion-card.js";

interface IncidentView {
  incident: IncidentInfo;
  config: AgentConfig;
  detectors: DetectorInfo[];
}

const CRUMBS = [{ label: "Incidents", href: incidentsHref() }];
const PAGE_SIZE = 20;

export function IncidentPage({ id }: { id: string }): JSX.Element {
  const data = useData<IncidentView>(["incident", id], (previous) => loadIncident(id, previous), { live: true });
  // A suggestion replays runs, which only the admin token may ask for.
  const { canWrite } = useSession();
  useTitle(data.value?.incident.title ?? "Incident");
  return (
    <>
      {data.value ? <Header incident={data.value.incident} /> : <PageHeader title="Incident" crumbs={CRUMBS} />}
      <Loaded data={data} rows={8}>
        {({ incident, config, detectors }) => (
          <>
            <IncidentSummary
              incident={incident}
              detectors={detectors}
              health={(config.settings as unknown as Settings).health}
            />
            {canWrite && incident.resolved?.how === "falseAlarm" && (
              <SuggestionCard incident={incident} overrides={config.overrides} />
            )}
            <Silences agent={incident.agent} />
            <IncidentExamples incident={incident} />
            <Advice incident={incident} detectors={detectors} />
            <Findings incident={incident} />
          </>
        )}
      </Loaded>
    </>
  );
}

async function loadIncident(id: string, previous: IncidentView | undefined): Promise<IncidentView> {
  const [incident, { detectors }] = await Promise.all([api().getIncident(id), previous ?? api().listDetectors()]);
  return { incident, detectors, config: await api().getConfig(incident.agent) };
}

function Header({ incident }: { incident: IncidentInfo }): JSX.Element {
  const { agent, title, severity, types } = incident;
  return (
    <>
      <PageHeader title={title} crumbs={CRUMBS}>
        <div class="cluster">
          <IncidentBadges incident={incident} />
          <SeverityBadge severity={severity} />
          <a href={agentHref(agent)}>
            <Text>{agent}</Text>
          </a>
          <span>{types.map(labelOf).join(", ")}</span>
        </div>
      </PageHeader>
      <div class="cluster">
        <IncidentActions incident={incident} />
      </div>
    </>
  );
}

function Advice({ incident, detectors }: Omit<IncidentView, "config">): JSX.Element | null {
  const own = detectors.filter(({ id }) => incident.types.includes(id));
  if (own.length === 0) return null;
  return (
    <Card title="What to do">
      <div class="stack">
        {own.map(({ id, advice }) => (
          <p key={id}>
            <strong>{labelOf(id)}.</strong> <Sentence>{advice}</Sentence>{" "}
            <a href={agentHref(incident.agent, { tab: "thresholds", open: id })}>Tune this detector</a>
          </p>
        ))}
      </div>
    </Card>
  );
}

function Findings({ incident: { id, agent } }: { incident: Incident }): JSX.Element {
  const cursor = useRoute().query.get("cursor") || undefined;
  const filter = { type: [], severity: [], agent, incident: id };
  const data = useData(["findings", id, cursor], () => api().listFindings({ ...filter, cursor, limit: PAGE_SIZE }), {
    live: { agent },
  });
  return (
    <Card title="All findings" flush>
      <Loaded data={data} rows={6}>
        {(page) =>
          page.items.length === 0 ? (
            <EmptyState icon="clock" title="None of its findings is stored" />
          ) : (
            <FindingsTable {...page} filter={filter} cursor={cursor} />
          )
        }
      </Loaded>
    </Card>
  );
}
