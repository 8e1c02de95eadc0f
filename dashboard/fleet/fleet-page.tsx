import type { JSX } from "preact";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { api, type Session, useSession } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { useRoute, useTitle } from "../routing/navigation.js";
import { PageHeader } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { counted, formatCount } from "../ui/wording.js";
import { ConnectGuide } from "./connect-guide.js";
import { FleetControls } from "./fleet-controls.js";
import { filterIn, needsAttention } from "./fleet-filter.js";
import { loadRows } from "./fleet-rows.js";
import { FleetSummary } from "./fleet-summary.js";
import { FleetTable } from "./fleet-table.js";

/** So that Back shows the fleet at once, and where it was left. */
const lastRows = new WeakMap<Session, readonly AgentSummary[] | undefined>();

export function FleetPage(): JSX.Element {
  const { query } = useRoute();
  const session = useSession();
  const data = useData<readonly AgentSummary[]>(["fleet"], (previous, change) => loadRows(api(), previous, change), {
    live: true,
  });
  const rows = data.value ?? lastRows.get(session);
  lastRows.set(session, rows);
  const filter = filterIn(query);
  const needy = rows?.filter(needsAttention).length ?? 0;
  useTitle(needy > 0 ? `(${formatCount(needy)}) Fleet` : "Fleet");

  return (
    <>
      <PageHeader title="Fleet">{rows ? verdictOn(rows.length, needy) : "\u00a0"}</PageHeader>
      <Loaded data={{ ...data, value: rows }} rows={8}>
        {(rows) =>
          rows.length === 0 ? (
            <ConnectGuide />
          ) : (
            <>
              <FleetSummary rows={rows} filter={filter} />
              <FleetControls rows={rows} filter={filter} />
              <FleetTable rows={rows} filter={filter} page={Number(query.get("page"))} />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function verdictOn(agents: number, needy: number): string {
  if (agents === 0) return "No agent has reported yet.";
  const all = counted(agents, "agent");
  if (needy === 0) return `${all}, and nothing needs attention.`;
  return `${formatCount(needy)} of ${all} ${needy === 1 ? "needs" : "need"} attention.`;
}
