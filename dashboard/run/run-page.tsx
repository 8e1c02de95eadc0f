import type { JSX } from "preact";
import { OrchestrationError } from "../../src/guard/client/orchestration-error.js";
import { useTitle } from "../routing/navigation.js";
import { agentHref } from "../routing/route.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { Inspector } from "./inspector.js";
import { RunClaims } from "./run-claims.js";
import { RunFindings } from "./run-findings.js";
import { RunHeader } from "./run-header.js";
import type { RunSummary } from "./run-loader.js";
import { type RunTree, useRunTree } from "./run-tree.js";
import { TimelineCard } from "./timeline-card.js";
import { useTimeline } from "./use-timeline.js";
import "./run-page.css";

export function RunPage({ agent, run }: { agent: string; run: string }): JSX.Element {
  useTitle(run, agent);
  const tree = useRunTree(agent, run);
  const { summary, error } = tree.get(run);
  const isMissing = error instanceof OrchestrationError && error.code === "not_found";
  const data = {
    value: summary,
    error,
    isLoading: !summary && !error,
    isStale: Boolean(summary && error),
    reload: () => tree.refresh(),
  };
  return (
    <>
      <RunHeader agent={agent} run={run} summary={isMissing ? undefined : summary} />
      {isMissing ? (
        <MissingRun agent={agent} />
      ) : (
        <Loaded data={data} rows={8}>
          {(value) => <Workspace tree={tree} run={value} />}
        </Loaded>
      )}
    </>
  );
}

function Workspace({ tree, run }: { tree: RunTree; run: RunSummary }): JSX.Element {
  const timeline = useTimeline(tree);
  return (
    <div class={timeline.selection.isEmpty ? "run-view" : "run-view run-inspected"}>
      <div class="run-steps">
        <RunFindings run={run} outline={tree.outlineOf(run.run)} timeline={timeline} />
        <RunClaims run={run} />
        <TimelineCard tree={tree} run={run} timeline={timeline} />
      </div>
      <Inspector tree={tree} timeline={timeline} />
    </div>
  );
}

function MissingRun({ agent }: { agent: string }): JSX.Element {
  const back = (
    <a class="button" href={agentHref(agent)}>
      Go to the agent
    </a>
  );
  return (
    <div class="card">
      <EmptyState icon="search" title="The server has no such run" action={back}>
        It may be older than the history that is kept, or its agent may have been deleted. If its events are still on
        their way, it will appear here.
      </EmptyState>
    </div>
  );
}
