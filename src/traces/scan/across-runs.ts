import type { Signal } from "../../core/detectors/signal.js";
import { AgentFold } from "../../core/engine/agent/agent-fold.js";
import { noEffects } from "../../core/engine/effects.js";
import type { Rules } from "../../core/engine/rules.js";
import { VERDICT_RANK } from "../../core/events/finding.js";
import type { ScannedFinding, ScanResult, Usage } from "./result.js";
import type { RunDigest } from "./run-digest.js";

/** Everything that a scan found of one agent. */
export interface AgentTrace {
  rules: Rules;
  /** The last file that named it, for findings that belong to no run. */
  source: string;
  runs: RunDigest[];
  /** Signals that belong to no run, such as heartbeats. */
  loose: Signal[];
}

interface Clock {
  now?: number;
  /** The earliest time in the whole scan: an agent that never ran has been watched since then. */
  watchedSince?: number;
}

/** Runs the rules that span runs, over an agent's runs by end time and then path. */
export function judgeAgent(
  agent: string,
  { rules, source, runs, loose }: AgentTrace,
  { now, watchedSince }: Clock,
): { findings: ScannedFinding[]; scorecard: ScanResult["scorecards"][number] } {
  const health = new AgentFold(agent, rules);
  const foldLoose = (signal: Signal): void =>
    health.fold({ ...noEffects(), signals: [signal] }, undefined, signal.time, "never");
  const waiting = loose.toSorted((one, other) => (other.time ?? 0) - (one.time ?? 0));
  for (const run of runs.toSorted(byEnd)) {
    for (let next = waiting.at(-1); next && (next.time ?? 0) <= (run.lastSeenAt ?? 0); next = waiting.at(-1)) {
      foldLoose(next);
      waiting.pop();
    }
    replay(run, health);
  }
  for (const signal of waiting.reverse()) foldLoose(signal);
  if (now !== undefined) {
    if (runs.length === 0 && watchedSince !== undefined) health.watchFrom(watchedSince);
    foldLoose({ kind: "tick", time: now });
  }
  const inRuns = runs.flatMap((run) =>
    run.findings.map((finding) => ({ source: run.row.source, ...run.placeOf(finding.id), ...finding })),
  );
  const asOf = now ?? health.state.lastActiveAt;
  return {
    findings: [...inRuns, ...health.state.findings.map((finding) => ({ source, ...finding }))],
    scorecard: { ...health.scorecard(asOf), progress: health.gauges(asOf) },
  };
}

function byEnd(one: RunDigest, other: RunDigest): number {
  const byTime = (one.lastSeenAt ?? Number.MAX_SAFE_INTEGER) - (other.lastSeenAt ?? Number.MAX_SAFE_INTEGER);
  return byTime || (one.row.source < other.row.source ? -1 : one.row.source > other.row.source ? 1 : 0);
}

function replay(run: RunDigest, health: AgentFold): void {
  const source = { id: run.row.run, findings: run.findings };
  const used: Usage = { toolCalls: 0, tokens: 0, costUsd: 0 };
  const { mode } = health.rules.settings.guard;
  const withinRun = [...run.findings];
  run.signals.replay(({ signal, place }) => {
    const effects = noEffects();
    effects.signals = [signal];
    if (signal.kind === "runEnded") effects.created = withinRun;
    health.fold(effects, source, signal.time, "never");
    for (const { id } of effects.created) if (!run.placeOf(id)) run.setPlace(id, place);
    if (signal.kind === "usage") {
      used.tokens += signal.tokens;
      used.costUsd += signal.costUsd;
    }
    if (effects.stop && mode === "enforce") run.stopAt(used);
    if (effects.stop && mode === "nudge" && VERDICT_RANK[run.row.verdict] === 0) run.row.verdict = "nudge";
    if (signal.kind === "callStarted") used.toolCalls++;
  });
}
