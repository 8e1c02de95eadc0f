import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { setQuery } from "../routing/navigation.js";
import { Button } from "../ui/button.js";
import { SearchField } from "../ui/filters.js";
import { Segmented } from "../ui/segmented.js";
import { EmptyState } from "../ui/states.js";
import { counted, formatCount } from "../ui/wording.js";
import { OverviewStrip } from "./overview-strip.js";
import { useRowWindow } from "./row-window.js";
import type { RunSummary } from "./run-loader.js";
import type { RunTree } from "./run-tree.js";
import { TimelineList } from "./timeline-list.js";
import type { Timeline } from "./use-timeline.js";
import "./timeline-card.css";

/** With fewer, the list itself is the overview. */
const MIN_OVERVIEW_STEPS = 12;
/** As in run-page.css, where the details become a sheet. */
const NARROW = "(max-width: 900px)";

const SHOWN = [
  { value: "all", label: "All" },
  { value: "problems", label: "Problems" },
];

interface TimelineCardProps {
  tree: RunTree;
  run: RunSummary;
  timeline: Timeline;
}

export function TimelineCard({ tree, run, timeline }: TimelineCardProps): JSX.Element {
  const { rows, filter, selection, jumpTo } = timeline;
  const { entries, isComplete, error } = tree.get(run.run);
  const steps = tree.outlineOf(run.run)?.steps ?? [];
  const isLive = run.status === "open" && !run.imported;
  const view = useRowWindow(rows.length, isLive && isComplete);
  const card = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    if (timeline.cursor < 0) view.scroller.current?.scrollTo({ top: 0 });
  }, [filter.search, filter.problemsOnly]);

  useLayoutEffect(() => {
    if (!selection.isEmpty && matchMedia(NARROW).matches) card.current?.scrollIntoView();
  }, [selection.key]);

  let status = counted(entries.length, "step");
  if (!isComplete)
    status = `${error ? "Loaded" : "Loading:"} ${formatCount(entries.length)} of ${counted(run.steps, "step")}`;
  else if (filter.search.trim())
    status = counted(rows.filter(({ kind }) => kind === "step").length, "match", "matches");

  return (
    <section ref={card} class="card timeline" aria-labelledby="timeline-title">
      <div class="timeline-tools">
        <h2 id="timeline-title">Timeline</h2>
        <span class="timeline-status faint numeric">{status}</span>
        <SearchField label="Search steps" value={filter.search} onInput={(q) => setQuery({ q })} />
        <Segmented
          label="Steps to show"
          options={SHOWN}
          value={filter.problemsOnly ? "problems" : "all"}
          onChange={(show) => setQuery({ show: show === "all" ? undefined : show })}
        />
      </div>
      {steps.length >= MIN_OVERVIEW_STEPS && (
        <OverviewStrip
          steps={steps}
          selected={selection.run === run.run ? selection.step?.number : undefined}
          onPick={(step) => jumpTo({ step })}
        />
      )}
      <div class="timeline-body">
        <TimelineList tree={tree} timeline={timeline} view={view} />
        {rows.length === 0 && isComplete && (
          <NoRows hasSteps={steps.length > 0} isSearch={filter.search.trim() !== ""} />
        )}
        {isLive && view.end < rows.length && (
          <div class="timeline-latest">
            <Button
              small
              icon="arrow-down"
              onClick={() => view.scroller.current?.scrollTo({ top: view.scroller.current.scrollHeight })}
            >
              Follow the run
            </Button>
          </div>
        )}
      </div>
    </section>
  );
}

function NoRows({ hasSteps, isSearch }: { hasSteps: boolean; isSearch: boolean }): JSX.Element {
  if (!hasSteps) return <EmptyState title="No steps are stored for this run" />;
  const showAll = <Button onClick={() => setQuery({ q: undefined, show: undefined })}>Show all steps</Button>;
  return isSearch ? (
    <EmptyState icon="search" title="No step matches" action={showAll}>
      A subagent's steps are searched once it is unfolded.
    </EmptyState>
  ) : (
    <EmptyState
      icon="check-circle"
      tone="good"
      title="No step has a failure, a finding or a verdict"
      action={showAll}
    />
  );
}
