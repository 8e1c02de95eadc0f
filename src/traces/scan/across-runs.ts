import type { Effects } from "../../core/engine/effects.js";
import { Engine } from "../../core/engine/engine.js";
import type { Incident } from "../../core/engine/incidents/incident.js";
import type { Rules } from "../../core/engine/rules.js";
import { addCost } from "../../core/events/cost.js";
import { VERDICT_RANK } from "../../core/events/finding.js";
import type { ScannedFinding, ScanResult, Usage } from "./result.js";
import { noteStop, type RunDigest } from "./run-digest.js";
import type { AgentStep } from "./scope-output.js";
import { wholeIncidents } from "./whole-incidents.js";

export interface AgentResult {
  findings: ScannedFinding[];
  incidents: Incident[];
  scorecard: ScanResult["scorecards"][number];
}

/** Runs the rules that span runs over one agent's steps, which must come in the order in which they happened. */
export class AcrossRuns {
  private readonly engine: Engine;
  /** What each run has used so far. */
  private readonly used = new Map<RunDigest, Usage>();
  /** The engine changes these in place, and forgets old ones that are resolved. */
  private readonly incidents = new Set<Incident>();

  /** `source` is named by the findings that belong to no run, until a step brings a later one. */
  constructor(
    readonly agent: string,
    readonly rules: Rules,
    private source: string,
  ) {
    this.engine = new Engine(agent, rules);
  }

  add(step: AgentStep, source: string, run: RunDigest | undefined): void {
    this.source = source;
    const { created, stop } = this.fold(step, run);
    if (run === undefined) return;
    for (const { id } of created) run.places[id] ??= step.place;
    const used = this.used.get(run) ?? { toolCalls: 0, tokens: 0 };
    this.used.set(run, used);
    for (const signal of step.signals) {
      if (signal.kind !== "usage") continue;
      used.tokens += signal.tokens;
      addCost(used, signal);
    }
    const { mode } = this.rules.settings.guard;
    if (stop && mode === "enforce") noteStop(run.row, used);
    if (stop && mode === "nudge" && VERDICT_RANK[run.row.verdict] === 0) run.row.verdict = "nudge";
    // A call is counted last, since a stop would have kept it from running.
    for (const { kind } of step.signals) if (kind === "callStarted") used.toolCalls++;
  }

  /** `watchedSince` is the earliest time in the whole scan: an agent that never ran has been watched since then. */
  finish(now: number | undefined, watchedSince: number | undefined): AgentResult {
    const { engine, source } = this;
    const runs = [...this.used.keys()];
    if (now !== undefined) {
      if (runs.length === 0 && watchedSince !== undefined) engine.apply({ command: "watch", time: watchedSince });
      this.fold({ signals: [{ kind: "tick", time: now }], time: now, isTick: true }, undefined);
    }
    const inRuns = runs.flatMap(({ row, findings, places }) =>
      findings.map((finding) => ({ source: row.source, ...places[finding.id], ...finding })),
    );
    const { scorecard, progress } = engine.view.reading(now);
    const findings = [...inRuns, ...engine.view.ownFindings().map((finding) => ({ source, ...finding }))];
    return { findings, incidents: wholeIncidents(this.incidents, findings), scorecard: { ...scorecard, progress } };
  }

  private fold({ time, signals, created, isTick }: Omit<AgentStep, "place">, run: RunDigest | undefined): Effects {
    const found = created && run?.findings.filter(({ id }) => created.includes(id));
    const summary = { tokens: (run && this.used.get(run)?.tokens) ?? 0 };
    for (const signal of signals) if (signal.kind === "usage") summary.tokens += signal.tokens;
    const source = run && { id: run.row.run, session: run.row.session, summary, findings: run.findings };
    const effects = this.engine.apply({ command: "signals", signals, found, run: source, time, isTick });
    for (const incident of effects.incidents) this.incidents.add(incident);
    return effects;
  }
}
