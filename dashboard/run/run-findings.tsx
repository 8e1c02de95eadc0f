import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Finding } from "../../src/core/events/finding.js";
import { SeverityBadge } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { useShortcuts } from "../ui/shortcuts.js";
import { Sentence, Text } from "../ui/text.js";
import { counted, labelOf } from "../ui/wording.js";
import { type Outline, worstFirst } from "./outline.js";
import type { RunSummary } from "./run-loader.js";
import { wordNumbers } from "./step-wording.js";
import type { Timeline } from "./use-timeline.js";
import "./run-findings.css";

const FIRST_SHOWN = 30;

interface RunFindingsProps {
  run: RunSummary;
  outline?: Outline;
  timeline: Timeline;
}

/** Worst first, each leading to its step; then the subagents that have findings of their own. */
export function RunFindings({ run, outline, timeline }: RunFindingsProps): JSX.Element {
  const { selection, jumpTo } = timeline;
  const [showsAll, setShowsAll] = useState(false);
  const findings = useMemo(() => run.findings.toSorted(worstFirst), [run.findings]);
  const troubled = run.children.filter(({ worst }) => worst !== undefined);
  const at = findings.findIndex(({ id }) => id === selection.finding?.id);
  const goTo = (finding: Finding | undefined): void => finding && jumpTo({ finding: finding.id, step: finding.step });
  useShortcuts({
    n: () => goTo(findings[(at + 1) % findings.length]),
    p: () => goTo(findings.at(Math.max(at, 0) - 1)),
  });

  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => list.current?.children[at]?.scrollIntoView({ block: "nearest" }), [at]);

  if (findings.length + troubled.length === 0 && !run.truncated) {
    return (
      <p class="card run-findings-none tone-good">
        <Icon name="check-circle" />
        {run.status === "open" && !run.imported ? "No findings so far" : "No findings in this run"}
      </p>
    );
  }
  // Other views give the number of a call's result, and its row that of the call, so both are named.
  const placeOf = (number: number): string => {
    const step = outline?.stepAt.get(number);
    return step ? wordNumbers(step) : `Step ${number}`;
  };
  const shown = showsAll ? findings : findings.slice(0, Math.max(FIRST_SHOWN, at + 1));
  return (
    <ul ref={list} class="card run-findings" aria-label="Findings">
      {shown.map((finding, index) => (
        <li key={finding.id}>
          <button type="button" aria-current={index === at} onClick={() => goTo(finding)}>
            <span class="run-findings-severity">
              <SeverityBadge severity={finding.severity} />
            </span>
            <strong>{labelOf(finding.type)}</strong>
            <span class="truncate muted">
              <Sentence>{finding.description}</Sentence>
            </span>
            {finding.step !== undefined && <span class="faint numeric">{placeOf(finding.step)}</span>}
          </button>
        </li>
      ))}
      {shown.length < findings.length && (
        <li>
          <button type="button" class="run-findings-more" onClick={() => setShowsAll(true)}>
            Show {counted(findings.length - shown.length, "more finding")}
          </button>
        </li>
      )}
      {troubled.map(({ run: subagent, worst = "low" }) => (
        <li key={subagent}>
          <button type="button" aria-current={subagent === selection.run} onClick={() => jumpTo({ subagent })}>
            <span class="run-findings-severity">
              <SeverityBadge severity={worst} />
            </span>
            <strong>In a subagent</strong>
            <span class="truncate muted">
              <Text>{subagent}</Text>
            </span>
          </button>
        </li>
      ))}
      {run.truncated && (
        <li class="run-findings-note muted">Only the latest findings and subagents of this run are listed.</li>
      )}
    </ul>
  );
}
