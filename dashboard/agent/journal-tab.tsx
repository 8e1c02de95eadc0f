import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { excerpt } from "../../src/core/events/excerpt.js";
import type { JournalEntry } from "../../src/guard/client/api.js";
import type { JournalQuery } from "../../src/guard/client/queries.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { setQuery, useRoute } from "../routing/navigation.js";
import { runHref } from "../routing/route.js";
import { Button } from "../ui/button.js";
import { CodeBlock } from "../ui/code-block.js";
import { Select } from "../ui/filters.js";
import { Icon } from "../ui/icon.js";
import { Card } from "../ui/page.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { printableLines, Sentence, Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted } from "../ui/wording.js";
import type { AgentState } from "./agent-state.js";
import { wordEntry } from "./journal-wording.js";
import "./journal.css";

const CHECKPOINTS = { value: "", label: "All checkpoints", query: { level: "checkpoint" } } as const;
const FILTERS: { value: string; label: string; query: JournalQuery }[] = [
  CHECKPOINTS,
  { value: "runs", label: "Ends of runs", query: { type: "invocation_result" } },
  { value: "states", label: "Changes of state", query: { type: "state_change" } },
  { value: "config", label: "Changes of config", query: { type: "config_change" } },
  { value: "incidents", label: "Acts on incidents", query: { type: "incident_change" } },
  { value: "silences", label: "Silences", query: { type: "silence_change" } },
  { value: "clears", label: "Clearings", query: { type: "anomalies_cleared" } },
  { value: "errors", label: "Errors", query: { type: "error" } },
  { value: "refused", label: "Refused triggers", query: { type: "dead_letter" } },
  { value: "events", label: "Every event", query: { level: "full" } },
];
const STEP = 100;
const MAX_ENTRIES = 1000;
const MAX_DETAIL = 300;

export function JournalTab({ state: { name: agent } }: { state: AgentState }): JSX.Element {
  const { query } = useRoute();
  const filter = FILTERS.find(({ value }) => value === query.get("show")) ?? CHECKPOINTS;
  return (
    <>
      <div class="filter-bar">
        <Select
          label="Entries to show"
          options={FILTERS}
          value={filter.value}
          onChange={(show) => setQuery({ show })}
        />
      </div>
      <Journal key={filter.value} agent={agent} query={filter.query} />
    </>
  );
}

function Journal({ agent, query }: { agent: string; query: JournalQuery }): JSX.Element {
  const [limit, setLimit] = useState(STEP);
  const data = useData(
    ["journal", agent, query, limit],
    async () => keyed((await api().getJournal(agent, { ...query, limit })).entries).reverse(),
    {
      live: { agent },
      keepPrevious: true,
    },
  );
  return (
    <Card flush>
      <Loaded data={data} rows={8}>
        {(entries) =>
          entries.length === 0 ? (
            <EmptyState icon="clock" title="No such entries">
              The journal notes how each run ended, and each pause, act on an incident, silence and change of config.
            </EmptyState>
          ) : (
            <>
              <ol class="journal" aria-label="Journal">
                {entries.map(({ key, entry }) => (
                  <Entry key={key} agent={agent} entry={entry} />
                ))}
              </ol>
              <div class="pager">
                <span class="numeric">
                  {entries.length >= limit && "The newest "}
                  {counted(entries.length, "entry", "entries")}
                </span>
                {(data.isLoading || (entries.length >= limit && limit < MAX_ENTRIES)) && (
                  <Button busy={data.isLoading} onClick={() => setLimit(Math.min(MAX_ENTRIES, limit * 2))}>
                    Show older
                  </Button>
                )}
              </div>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

/** Entries have no id, yet an opened one must stay open while newer ones arrive. */
function keyed(entries: JournalEntry[]): { key: string; entry: JournalEntry }[] {
  const seen = new Map<string, number>();
  return entries.map((entry) => {
    const name = JSON.stringify([entry.timestamp, entry.entry_type, entry.data.run]);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { key: name + seen.get(name), entry };
  });
}

function Entry({ agent, entry }: { agent: string; entry: JournalEntry }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { tone, icon, title, detail } = wordEntry(entry);
  const { run } = entry.data;
  return (
    <li>
      <button
        type="button"
        class={`journal-entry tone-${tone}`}
        aria-expanded={isOpen}
        data-row
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name={icon} size={14} />
        <b class="truncate">{title}</b>
        <span class="journal-detail">
          {detail && <Sentence truncate>{excerpt(detail.replace(/\s+/g, " "), MAX_DETAIL)}</Sentence>}
        </span>
        <span class="agent-when">
          <Time value={entry.timestamp} />
        </span>
        <Icon name={isOpen ? "chevron-up" : "chevron-down"} size={12} />
      </button>
      {isOpen && (
        <div class="journal-data">
          <p class="muted">
            <Time value={entry.timestamp} exact />
            {typeof run === "string" && (
              <>
                {" · run "}
                <a href={runHref(agent, run)}>
                  <Text>{run}</Text>
                </a>
              </>
            )}
          </p>
          <CodeBlock>{printableLines(JSON.stringify(entry.data, null, 2))}</CodeBlock>
        </div>
      )}
    </li>
  );
}
