import { AgentFold } from "../../core/engine/agent/agent-fold.js";
import { type Effects, noEffects } from "../../core/engine/effects.js";
import type { Rules } from "../../core/engine/rules.js";
import { VERDICT_RANK } from "../../core/events/finding.js";
import type { ScannedFinding, ScanResult, Usage } from "./result.js";
import { noteStop, type RunDigest } from "./run-digest.js";
import type { AgentStep } from "./scope-output.js";

export interface AgentResult {
  findings: ScannedFinding[];
  scorecard: ScanResult["scorecards"][number];
}

/** Runs the rules that span runs over one agent's steps, which must come in the order in which they happened. */
export class AcrossRuns {
  private readonly health: AgentFold;
  /** What each run has used so far. */
  private readonly used = new Map<RunDigest, Usage>();

  /** `source` is named by the findings that belong to no run, until a step brings a later one. */
  constructor(
    readonly agent: string,
    readonly rules: Rules,
    private source: string,
  ) {
    this.health = new AgentFold(agent, rules);
  }

  add(step: AgentStep, source: string, run: RunDigest | undefined): void {
    this.source = source;
    const { created, stop } = this.fold(step, run);
    if (run === undefined) return;
    for (const { id } of created) run.places[id] ??= step.place;
    const used = this.used.get(run) ?? { toolCalls: 0, tokens: 0, costUsd: 0 };
    this.used.set(run, used);
    for (const signal of step.signals) {
      if (signal.kind !== "usage") continue;
      used.tokens += signal.tokens;
      used.costUsd += signal.costUsd;
    }
    const { mode } = this.rules.settings.guard;
    if (stop && mode === "enforce") noteStop(run.row, used);
    if (stop && mode === "nudge" && VERDICT_RANK[run.row.verdict] === 0) run.row.verdict = "nudge";
    // A call is counted last, since a stop would have kept it from running.
    for (const { kind } of step.signals) if (kind === "callStarted") used.toolCalls++;
  }

  /** `watchedSince` is the earliest time in the whole scan: an agent that never ran has been watched since then. */
  finish(now: number | undefined, watchedSince: number | undefined): AgentResult {
    const { health, source } = this;
    const runs = [...this.used.keys()];
    if (now !== undefined) {
      if (runs.length === 0 && watchedSince !== undefined) health.watchFrom(watchedSince);
      health.fold({ ...noEffects(), signals: [{ kind: "tick", time: now }] }, undefined, now, "never");
    }
    const inRuns = runs.flatMap(({ row, findings, places }) =>
      findings.map((finding) => ({ source: row.source, ...places[finding.id], ...finding })),
    );
    const asOf = now ?? health.state.lastActiveAt;
    return {
      findings: [...inRuns, ...health.state.findings.map((finding) => ({ source, ...finding }))],
      scorecard: { ...health.scorecard(asOf), progress: health.gauges(asOf) },
    };
  }

  private fold({ time, signals, created, isTick }: AgentStep, run: RunDigest | undefined): Effects {
    const effects = { ...noEffects(), signals };
    if (run && created) effects.created = run.findings.filter(({ id }) => created.includes(id));
    if (!isTick) this.health.noteActivity(time);
    this.health.fold(effects, run && { id: run.row.run, findings: run.findings }, time, "never");
    return effects;
  }
}
