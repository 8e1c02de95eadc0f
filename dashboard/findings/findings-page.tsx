import type { JSX } from "preact";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { useRoute, useTitle } from "../routing/navigation.js";
import { Card, PageHeader } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { loadCounts } from "./finding-counts.js";
import { FindingsControls } from "./findings-controls.js";
import { filterIn } from "./findings-filter.js";
import { FindingsOverview } from "./findings-overview.js";
import { FindingsTable } from "./findings-table.js";
import "./findings.css";

const PAGE_SIZE = 50;

export function FindingsPage(): JSX.Element {
  const { query } = useRoute();
  const filter = filterIn(query);
  const cursor = query.get("cursor") || undefined;
  const live = filter.agent === undefined || { agent: filter.agent };
  const counts = useData(["finding-counts", filter], () => loadCounts(api(), filter, Date.now()), {
    live,
    restMs: 3000,
    keepPrevious: true,
  });
  const page = useData(
    ["findings", filter, cursor],
    async () => ({ ...(await api().listFindings({ ...filter, cursor, limit: PAGE_SIZE })), filter, cursor }),
    { live, keepPrevious: true },
  );
  useTitle("Findings");
  // A wrong filter fails both, and once is enough to say so.
  const showsCounts = counts.value
    ? counts.value.total > 0 || page.value?.items.length !== 0
    : page.error === undefined;

  return (
    <>
      <PageHeader title="Findings">What the detectors saw across the fleet, newest first.</PageHeader>
      <FindingsControls filter={filter} types={Object.keys(counts.value?.byType ?? {})} />
      {showsCounts && (
        <div class="stack findings-part" aria-busy={counts.isLoading}>
          <Loaded data={counts} rows={6}>
            {(value) => <FindingsOverview counts={value} filter={filter} />}
          </Loaded>
        </div>
      )}
      <div class="findings-part" aria-busy={page.isLoading}>
        <Card flush>
          <Loaded data={page} rows={8}>
            {(value) => <FindingsTable {...value} />}
          </Loaded>
        </Card>
      </div>
    </>
  );
}
