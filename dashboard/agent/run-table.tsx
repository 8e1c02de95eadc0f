import type { JSX } from "preact";
import { formatCost } from "../../src/core/events/cost.js";
import { formatDuration } from "../../src/core/events/duration.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { runHref } from "../routing/route.js";
import { outcomeOf, wordScore, wordVerdict } from "../run/run-looks.js";
import { SeverityBadge } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { RowList } from "../ui/row-list.js";
import { EmptyState } from "../ui/states.js";
import { Sentence, Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { formatCount } from "../ui/wording.js";
import { formatCompact } from "./figures.js";

const HEAD = ["Run", "Status", "Worst finding", "Tool calls", "Tokens", "Duration", "Started"];

export function RunTable({ runs, question }: { runs: RunInfo[]; question: string }): JSX.Element {
  const head = HEAD.map((label) => <th key={label}>{label}</th>);
  return (
    <RowList label="Runs" class="agent-table agent-runs" head={head} rows={runs} question={question}>
      {(run) => <RunRow key={run.run} info={run} />}
    </RowList>
  );
}

export function NoRuns(): JSX.Element {
  return (
    <EmptyState icon="terminal" title="No runs">
      A run shows here with its first event, and stays for as long as the server keeps history.
    </EmptyState>
  );
}

function RunRow({ info }: { info: RunInfo }): JSX.Element {
  const { agent, run, error, worst, untimed, toolCalls, failedToolCalls, tokens, costUsd, startedAt, endedAt } = info;
  const { tone, icon, label } = outcomeOf(info);
  const seconds = untimed ? 0 : (Date.parse(endedAt ?? "") - Date.parse(startedAt)) / 1000;
  const detail = [
    info.parent !== undefined && "Subagent",
    info.version && `Version ${info.version}`,
    info.score !== undefined && wordScore(info.score),
    info.imported && "Imported",
    info.willRetry && "Retried",
    error,
  ]
    .filter(Boolean)
    .join(" · ");
  return (
    <tr>
      <th class="agent-what" scope="row">
        <a href={runHref(agent, run)} data-row>
          <Text truncate>{run}</Text>
          {detail && (
            <span class="row-detail">
              <Sentence truncate>{detail}</Sentence>
            </span>
          )}
        </a>
      </th>
      <td class={`agent-outcome tone-${tone}`}>
        <Icon name={icon} size={14} />
        {label}
      </td>
      <td class="agent-worst">
        {worst ? <SeverityBadge severity={worst} /> : <span class="faint agent-wide-only">None</span>}
        <span class="row-detail">{wordVerdict(info)}</span>
      </td>
      <td class="agent-wide-only numeric">
        {formatCount(toolCalls)}
        {failedToolCalls > 0 && <span class="row-detail">{formatCount(failedToolCalls)} failed</span>}
      </td>
      <td class="agent-wide-only numeric">
        {tokens > 0 ? formatCompact(tokens) : <span class="faint">–</span>}
        {costUsd !== undefined && <span class="row-detail">{formatCost(info)}</span>}
        {costUsd === undefined && tokens > 0 && <span class="row-detail">cost unknown</span>}
      </td>
      <td class="agent-wide-only numeric">{seconds > 0 ? formatDuration(seconds) : <span class="faint">–</span>}</td>
      <td class="agent-when">
        <Time value={untimed ? undefined : startedAt} />
      </td>
    </tr>
  );
}
