import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { OrchestrationError } from "../../src/guard/client/orchestration-error.js";
import { useData } from "../data/use-data.js";
import { IncidentBoard } from "../incidents/incident-board.js";
import { useRoute, useTitle } from "../routing/navigation.js";
import { agentHref, fleetHref } from "../routing/route.js";
import { Card, PageHeader } from "../ui/page.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { Tabs } from "../ui/tabs.js";
import { labelOf } from "../ui/wording.js";
import { AgentHeader, CRUMBS } from "./agent-header.js";
import { type AgentState, loadAgent } from "./agent-state.js";
import { CompareTab } from "./compare/compare-tab.js";
import { JournalTab } from "./journal-tab.js";
import { NotificationsTab } from "./notifications-tab.js";
import { OverviewTab } from "./overview/overview-tab.js";
import { RunsTab } from "./runs-tab.js";
import { ThresholdsTab } from "./thresholds/thresholds-tab.js";
import "./agent.css";

const TABS = {
  overview: OverviewTab,
  incidents: ({ state }: { state: AgentState }) => <IncidentBoard agent={state.name} />,
  runs: RunsTab,
  compare: CompareTab,
  notifications: NotificationsTab,
  journal: JournalTab,
  thresholds: ThresholdsTab,
};
type TabId = keyof typeof TABS;
const TAB_IDS = Object.keys(TABS) as TabId[];

export function AgentPage({ agent }: { agent: string }): JSX.Element {
  const { query } = useRoute();
  // Links to the anomalies lead to the incidents, which group them.
  const asked = query.get("tab") === "anomalies" ? "incidents" : query.get("tab");
  const tab = TAB_IDS.find((id) => id === asked) ?? "overview";
  const data = useData<AgentState>(["agent", agent], (previous) => loadAgent(agent, previous), { live: { agent } });
  useTitle(...(tab === "overview" ? [] : [labelOf(tab)]), agent);

  if (data.value === undefined) {
    const isUnknown = data.error instanceof OrchestrationError && data.error.code === "not_found";
    return (
      <>
        <PageHeader title={agent} crumbs={CRUMBS} />
        <Card flush>
          {isUnknown ? (
            <UnknownAgent />
          ) : (
            <Loaded data={data} rows={8}>
              {() => null}
            </Loaded>
          )}
        </Card>
      </>
    );
  }
  const Tab = TABS[tab];
  return (
    <>
      <AgentHeader state={data.value} onChanged={data.reload} />
      <AgentTabs state={data.value} current={tab} />
      <Loaded data={data}>{(state) => <Tab state={state} />}</Loaded>
    </>
  );
}

function AgentTabs({ state: { name, incidents }, current }: { state: AgentState; current: TabId }): JSX.Element {
  // On a phone, the later tabs lie beyond the edge.
  useLayoutEffect(() => {
    const link = document.querySelector<HTMLElement>(".tabs > [aria-current]");
    link?.parentElement?.scrollTo({ left: link.offsetLeft - (innerWidth - link.offsetWidth) / 2 });
  }, [current]);
  const tabs = TAB_IDS.map((id) => ({
    id,
    label: labelOf(id),
    href: agentHref(name, { tab: id === "overview" ? undefined : id }),
    count: id === "incidents" ? incidents.length : undefined,
  }));
  return <Tabs label="Agent" tabs={tabs} current={current} />;
}

function UnknownAgent(): JSX.Element {
  const back = (
    <a class="button" href={fleetHref()}>
      Go to the fleet
    </a>
  );
  return (
    <EmptyState icon="search" title="No agent has this name" action={back}>
      It may have been deleted, or have sent nothing yet. With its first event it appears here.
    </EmptyState>
  );
}
