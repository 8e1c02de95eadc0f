import type { JSX } from "preact";
import { api } from "../../data/session.js";
import { useData } from "../../data/use-data.js";
import { agentHref } from "../../routing/route.js";
import { Card } from "../../ui/page.js";
import { Loaded } from "../../ui/states.js";
import type { AgentState } from "../agent-state.js";
import { NoRuns, RunTable } from "../run-table.js";
import { CostsCard } from "./costs-card.js";
import { Gauges } from "./gauges.js";
import { ScoresCard } from "./scores-card.js";
import { Troubles } from "./troubles.js";
import "./overview.css";

const RECENT_RUNS = 5;

export function OverviewTab({ state }: { state: AgentState }): JSX.Element {
  const { name: agent } = state;
  const runs = useData(["recent-runs", agent], () => api().listRuns({ agent, limit: RECENT_RUNS }), {
    live: { agent },
  });
  return (
    <>
      <Troubles state={state} />
      <div class="agent-scores">
        <ScoresCard state={state} />
        <CostsCard state={state} />
      </div>
      <Gauges state={state} />
      <div class="agent-recent">
        <Card title="Recent runs" flush actions={<a href={agentHref(agent, { tab: "runs" })}>All runs</a>}>
          <Loaded data={runs}>
            {({ items }) => (items.length === 0 ? <NoRuns /> : <RunTable runs={items} question="" />)}
          </Loaded>
        </Card>
      </div>
    </>
  );
}
