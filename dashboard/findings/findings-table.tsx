import type { JSX } from "preact";
import type { Finding } from "../../src/core/events/finding.js";
import type { Paged } from "../../src/guard/client/api.js";
import { setQuery } from "../routing/navigation.js";
import { agentHref, findingHref } from "../routing/route.js";
import { SeverityBadge } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { CursorPager } from "../ui/cursor-pager.js";
import { RowList } from "../ui/row-list.js";
import { EmptyState } from "../ui/states.js";
import { Sentence, Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, formatCount, labelOf } from "../ui/wording.js";
import { type FindingsFilter, isNarrowed, NO_FILTER } from "./findings-filter.js";

interface FindingsTableProps extends Paged<Finding> {
  filter: FindingsFilter;
  cursor?: string;
}

export function FindingsTable({ items, nextCursor, filter, cursor }: FindingsTableProps): JSX.Element {
  if (items.length === 0) return <NoFindings isFiltered={isNarrowed(filter) || cursor !== undefined} />;
  const question = JSON.stringify([filter, cursor]);
  const note = items.every(({ time }) => time) ? undefined : "Those without a time are placed by when they arrived.";
  const head = ["Severity", "Finding", "Agent", "Where", "When"].map((label) => <th key={label}>{label}</th>);
  return (
    <>
      <RowList label="Findings" class="findings-table" head={head} rows={items} question={question}>
        {(finding) => <FindingRow key={`${finding.agent} ${finding.id}`} finding={finding} />}
      </RowList>
      <CursorPager list={`findings ${JSON.stringify(filter)}`} cursor={cursor} nextCursor={nextCursor} note={note}>
        {counted(items.length, "finding")}
      </CursorPager>
    </>
  );
}

function FindingRow({ finding }: { finding: Finding }): JSX.Element {
  const { severity, type, description, agent, run, step, time } = finding;
  return (
    <tr>
      <td class="finding-severity">
        <SeverityBadge severity={severity} />
      </td>
      <th class="finding-what" scope="row">
        <a href={findingHref(finding)} data-row>
          <span class="truncate">{labelOf(type)}</span>
          <Sentence truncate>{description}</Sentence>
        </a>
      </th>
      <td class="finding-agent">
        <a class="row-link" href={agentHref(agent)}>
          <Text truncate>{agent}</Text>
        </a>
      </td>
      <td class="finding-where">
        {run === undefined ? "No run" : step !== undefined && `Step ${formatCount(step)}`}
        {run !== undefined && (
          <a class="row-detail mono" href={findingHref(finding)} tabIndex={-1}>
            <Text truncate>{run}</Text>
          </a>
        )}
      </td>
      <td class="finding-when">
        <Time value={time} />
      </td>
    </tr>
  );
}

function NoFindings({ isFiltered }: { isFiltered: boolean }): JSX.Element {
  return isFiltered ? (
    <EmptyState
      icon="search"
      title="No finding matches"
      action={<Button onClick={() => setQuery(NO_FILTER)}>Show all findings</Button>}
    >
      Try a longer time, or fewer filters. An agent's name must be given in full.
    </EmptyState>
  ) : (
    <EmptyState icon="flag" title="No findings yet">
      When an agent loops, answers with nothing or claims a success that it did not have, it shows here at once.
    </EmptyState>
  );
}
