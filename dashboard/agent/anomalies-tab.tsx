import type { JSX } from "preact";
import type { ProcessAnomaly } from "../../src/guard/client/api.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { hrefWith, useRoute } from "../routing/navigation.js";
import { agentHref, findingHref, findingsHref } from "../routing/route.js";
import { Badge, SeverityBadge } from "../ui/badge.js";
import { Card } from "../ui/page.js";
import { Pager, RowList } from "../ui/row-list.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { Sentence, Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, formatCount, labelOf } from "../ui/wording.js";
import type { AgentState } from "./agent-state.js";

const PAGE_SIZE = 50;

export function AnomaliesTab({ state: { name, open } }: { state: AgentState }): JSX.Element {
  const data = useData(["anomalies", name], async () => (await api().getAnomalies(name)).anomalies.reverse(), {
    live: { agent: name },
  });
  return (
    <>
      <div class="filter-bar">
        <p class="muted">Medium and high findings that were reported since the list was last cleared.</p>
        <a class="button filter-bar-end" href={findingsHref({ agent: name })}>
          All findings of this agent
        </a>
      </div>
      <Card flush>
        <Loaded data={data} rows={6}>
          {(anomalies) =>
            anomalies.length > 0 ? (
              <AnomalyTable agent={name} anomalies={anomalies} open={open} />
            ) : (
              <EmptyState icon="flag" title="The list is empty">
                {open.length === 0 ? (
                  "Nothing was reported, or it has been cleared."
                ) : (
                  <>
                    <a href={agentHref(name)}>{counted(open.length, "anomaly is", "anomalies are")} still open</a>,
                    until a later run goes well.
                  </>
                )}
              </EmptyState>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

interface AnomalyTableProps {
  agent: string;
  anomalies: ProcessAnomaly[];
  /** Of each kind that is open, the latest. */
  open: ProcessAnomaly[];
}

function AnomalyTable({ agent, anomalies, open: latest }: AnomalyTableProps): JSX.Element {
  const pages = Math.ceil(anomalies.length / PAGE_SIZE);
  const page = Math.min(pages, Math.max(1, Math.floor(Number(useRoute().query.get("page"))) || 1));
  const rows = anomalies.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const head = ["Severity", "Anomaly", "State", "Where", "When"].map((label) => <th key={label}>{label}</th>);
  return (
    <>
      <RowList label="Anomalies" class="agent-table agent-anomalies" head={head} rows={rows} question={String(page)}>
        {({ id, severity, type, description, open, run, step, timestamp, untimed }) => (
          <tr key={id}>
            <td>
              <SeverityBadge severity={severity} />
            </td>
            <th class="agent-what" scope="row">
              <a href={findingHref({ agent, id, run, step })} data-row>
                <span class="truncate">{labelOf(type)}</span>
                <span class="agent-detail">
                  <Sentence truncate>{description}</Sentence>
                </span>
              </a>
            </th>
            <td>
              <Standing isOpen={open} isLatest={latest.some((anomaly) => anomaly.id === id)} />
            </td>
            <td class="agent-wide-only">
              {run === undefined ? "No run" : step !== undefined && `Step ${formatCount(step)}`}
              {run !== undefined && (
                <span class="row-detail">
                  <Text truncate>{run}</Text>
                </span>
              )}
            </td>
            <td class="agent-when">
              <Time value={untimed ? undefined : timestamp} />
            </td>
          </tr>
        )}
      </RowList>
      <Pager
        back={{ label: "Newer", href: page > 1 ? hrefWith({ page: page - 1 }) : undefined }}
        on={{ label: "Older", href: page < pages ? hrefWith({ page: page + 1 }) : undefined }}
      >
        {counted(anomalies.length, "anomaly", "anomalies")}
        {pages > 1 && `, page ${page} of ${pages}`}
      </Pager>
    </>
  );
}

function Standing({ isOpen, isLatest }: { isOpen: boolean; isLatest: boolean }): JSX.Element {
  if (!isOpen) return <span class="faint">Closed</span>;
  return isLatest ? (
    <Badge tone="accent" icon="flag">
      Open
    </Badge>
  ) : (
    <Badge icon="repeat" title="It happened again, and that is still open">
      Recurred
    </Badge>
  );
}
