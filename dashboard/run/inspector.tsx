import type { JSX } from "preact";
import type { Finding } from "../../src/core/events/finding.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { runHref } from "../routing/route.js";
import { Badge } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { useShortcuts } from "../ui/shortcuts.js";
import { Callout, ErrorState, LoadingState } from "../ui/states.js";
import { Text } from "../ui/text.js";
import { FindingDetails } from "./finding-details.js";
import { worstFirst } from "./outline.js";
import { RunDetails } from "./run-details.js";
import type { RunTree } from "./run-tree.js";
import { type Selection, select } from "./selection.js";
import { StepDetails } from "./step-details.js";
import { wordNumbers, wordStep } from "./step-wording.js";
import type { Timeline } from "./use-timeline.js";
import "./inspector.css";

/** Explains whatever is selected: a step with its findings, a subagent, or else the run. */
export function Inspector({ tree, timeline }: { tree: RunTree; timeline: Timeline }): JSX.Element {
  const { selection, jumpTo } = timeline;
  const { run, step, number, finding, isEmpty } = selection;
  const { summary, isComplete, error } = tree.get(run);
  const outline = tree.outlineOf(run);
  const subagent = run === tree.root ? undefined : run;
  const detectors = useData(["detectors"], () => api().listDetectors()).value?.detectors;
  const wording = step && wordStep(step);
  const isAwaited = number !== undefined && step === undefined;
  const isWholeRun = number === undefined && finding === undefined;
  const findings = isWholeRun && subagent ? (summary?.findings.toSorted(worstFirst) ?? []) : findingsOf(selection);
  const close = (): void => select({});
  useShortcuts({ Escape: close });

  return (
    <section class={`card inspector${isEmpty ? "" : " inspector-sheet"}`} aria-label="Details">
      <div class="inspector-head">
        <h2>
          {number === undefined && (subagent ? "Subagent" : "About this run")}
          {number !== undefined && <span class="faint">{step ? wordNumbers(step) : `Step ${number}`} </span>}
          {wording && <Text>{wording.title}</Text>}
        </h2>
        {wording?.tag && <Badge tone={wording.tag.tone}>{wording.tag.text}</Badge>}
        {!isEmpty && <Button variant="quiet" small icon="close" label="Close the details" onClick={close} />}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which keys must be able to do. */}
      <div key={`${selection.key} ${finding?.id}`} class="inspector-body" tabIndex={0}>
        <p class="inspector-place faint">
          <Text truncate>{`${tree.agent} › ${tree.root}`}</Text>
        </p>
        {subagent !== undefined && (
          <p class="muted">
            {number === undefined ? "Open it by itself: " : "In the subagent "}
            <a href={runHref(tree.agentOf(run), run, { finding: finding?.id, step: number })}>
              <Text>{run}</Text>
            </a>
          </p>
        )}
        {selection.isFindingMissing && <Callout>This run has no finding with the id in the link.</Callout>}
        {findings.map((each, index) => (
          <FindingDetails
            key={each.id}
            finding={each}
            detector={detectors?.find(({ id }) => id === each.type)}
            outline={outline}
            current={step}
            isOpen={index === 0}
            onStep={(to) => jumpTo({ subagent, finding: each.id, step: to })}
          />
        ))}
        {summary && step && <StepDetails step={step} isRunning={summary.status === "open"} />}
        {summary && isWholeRun && <RunDetails run={summary} steps={outline?.steps ?? []} />}
        {isAwaited && isComplete && <Callout>This run has no stored step {number}.</Callout>}
        {(isAwaited || !summary) &&
          !isComplete &&
          (error ? <ErrorState error={error} onRetry={() => tree.refresh()} /> : <LoadingState rows={3} />)}
      </div>
      <p class="inspector-keys faint">
        <span>
          <kbd>j</kbd> <kbd>k</kbd> steps
        </span>
        <span>
          <kbd>n</kbd> <kbd>p</kbd> findings
        </span>
        <span>
          <kbd>Enter</kbd> unfold
        </span>
        <span>
          <kbd>Esc</kbd> close
        </span>
      </p>
    </section>
  );
}

/** The chosen one comes first, and is explained even while its step is missing. */
function findingsOf({ step, finding }: Selection): Finding[] {
  if (step === undefined) return finding ? [finding] : [];
  return step.findings.toSorted((one, other) => Number(other.id === finding?.id) - Number(one.id === finding?.id));
}
