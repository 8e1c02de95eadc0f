import type { ComponentChildren, JSX } from "preact";
import { formatCost } from "../../src/core/events/cost.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { formatElapsed } from "../../src/traces/reports/quantities.js";
import { Time } from "../ui/time.js";
import { counted, formatCount } from "../ui/wording.js";
import { wordScore } from "./run-looks.js";

/** A run in one line. `children` are further items of it. */
export function RunTotals({ run, children }: { run: RunInfo; children?: ComponentChildren }): JSX.Element {
  const { startedAt, endedAt, toolCalls, failedToolCalls, tokens, costUsd } = run;
  const elapsed = run.untimed ? 0 : Date.parse(endedAt ?? "") - Date.parse(startedAt);
  return (
    <ul class="run-totals numeric">
      <li>{run.untimed ? "No times recorded" : ["Started ", <Time key="started" value={startedAt} />]}</li>
      {elapsed > 0 && <li>Took {formatElapsed(elapsed)}</li>}
      <li>
        {counted(toolCalls, "tool call")}
        {failedToolCalls > 0 && `, ${formatCount(failedToolCalls)} failed`}
      </li>
      {tokens > 0 && <li>{counted(tokens, "token")}</li>}
      {costUsd !== undefined ? <li>{formatCost(run)}</li> : tokens > 0 && <li>cost unknown</li>}
      {run.score !== undefined && <li>{wordScore(run.score)}</li>}
      {children}
    </ul>
  );
}
