import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { worstFirst } from "../../core/engine/agent/scorecard.js";
import type { Effects } from "../../core/engine/effects.js";
import type { Outcome } from "../../core/engine/engine.js";
import { countFinding, emptyStats } from "../../core/engine/finding-stats.js";
import { notChecked } from "../../core/engine/not-checked.js";
import { compileRules, type Rules } from "../../core/engine/rules.js";
import { forgetIdleFamilies, MAX_FAMILIES, MIN_IDLE_FAMILIES } from "../../core/engine/runs/families.js";
import type { RunState } from "../../core/engine/runs/run-state.js";
import { MAX_EVENT_IDS, type RunEffects, RunTracker } from "../../core/engine/runs/run-tracker.js";
import type { AnyEvent } from "../../core/events/event.js";
import { SEVERITY_RANK } from "../../core/events/finding.js";
import { messageOf } from "../../core/events/printable.js";
import type { Diagnostic, FileConsumer, TraceConsumer } from "../readers/consumer.js";
import type { Place, TraceFile, TraceFormat } from "../readers/format.js";
import type { ReadCounts } from "../readers/read-traces.js";
import { type AgentTrace, judgeAgent } from "./across-runs.js";
import { AgentNames } from "./agent-names.js";
import { RecentIds } from "./recent-ids.js";
import type { ScannedFinding, ScanResult } from "./result.js";
import { RunDigest } from "./run-digest.js";
import { Spool, type Ticket } from "./spool.js";

export interface ScanOptions {
  config: CheckedConfig;
  /** Names the config, as the source of a finding about an agent that has no trace. */
  configPath?: string;
  /** For traces that name no agent. */
  agent?: string;
  /** Unix milliseconds at which the time-driven detectors are judged. */
  now?: number;
  /** Unix milliseconds. Runs whose last event is older are left out. */
  since?: number;
  /** Sees every event that was not a duplicate. */
  observe?(observed: Observed): void;
}

export interface Observed {
  event: AnyEvent;
  outcome: Outcome;
  agent: string;
  rules: Rules;
  source: string;
  /** Of the event's run, unless it is late or belongs to none. Its row and findings are complete after `finish`. */
  digest?: RunDigest;
  /** The same object for all events whose run ids are in one space: a file, or a format that spans files. */
  scope: object;
}

/** The runs of one file, or of all files of a format that spans them. */
interface Scope {
  trackers: Map<string, RunTracker>;
}

/** In a large scan, closed runs wait in the spool. */
type WaitingTrace = Omit<AgentTrace, "runs"> & { runs: (RunDigest | Ticket)[] };

/** Folds traces as they are read. Runs are judged one by one; the rules that span runs follow in `finish`. */
export class Scanner implements TraceConsumer {
  private readonly problems: Diagnostic[] = [];
  private readonly warnings: Diagnostic[] = [];
  private readonly agents = new Map<string, WaitingTrace>();
  private readonly openDigests = new Map<RunState, RunDigest>();
  private readonly spanningScopes = new Map<TraceFormat, Scope>();
  private readonly unchecked: ScanResult["notChecked"] = [];
  private readonly eventIds = new WeakMap<RunTracker, RecentIds>();
  private readonly names: AgentNames;
  private readonly sharedRules: Rules;
  private earliest: number | undefined;
  private oldRuns = 0;

  constructor(
    private readonly options: ScanOptions,
    private readonly spool = new Spool(),
  ) {
    this.names = new AgentNames(options.agent);
    this.sharedRules = compileRules(settingsFor(options.config), BUILT_IN_DETECTORS);
  }

  /** Runs that `since` left out. */
  get runsTooOld(): number {
    return this.oldRuns;
  }

  problem(diagnostic: Diagnostic): void {
    this.problems.push(diagnostic);
  }

  warning(diagnostic: Diagnostic): void {
    this.warnings.push(diagnostic);
  }

  open(file: TraceFile, format: TraceFormat): FileConsumer {
    const scope = this.spanningScopes.get(format) ?? { trackers: new Map() };
    if (format.spansFiles) this.spanningScopes.set(format, scope);
    const agentOf = this.names.forFile(file, (run) => ownerOf(scope, run));
    return {
      event: (event, place) => this.fold(event, place, agentOf(event), file.path, scope),
      close: () => {
        if (!format.spansFiles) this.closeScope(scope);
      },
    };
  }

  finish(files: ReadCounts): ScanResult {
    const { config, configPath = "the config", now } = this.options;
    for (const scope of this.spanningScopes.values()) this.closeScope(scope);
    const expected = now === undefined ? [] : Object.keys(config.agents ?? {});
    for (const agent of expected.filter((name) => !this.agents.has(name))) {
      if (settingsFor(config, agent).expectEvery !== undefined) this.traceOf(agent, configPath);
    }
    const result: ScanResult = {
      runs: [],
      findings: [],
      stats: emptyStats(),
      scorecards: [],
      notChecked: this.unchecked,
      warnings: this.warnings,
      problems: this.problems,
      files,
    };
    for (const [agent, trace] of this.agents) {
      if (trace.runs.length + trace.loose.length === 0 && !expected.includes(agent)) continue;
      const runs = trace.runs.map((run) => (run instanceof RunDigest ? run : RunDigest.restore(run, this.spool)));
      const { findings, scorecard } = judgeAgent(agent, { ...trace, runs }, { now, watchedSince: this.earliest });
      for (const finding of findings) {
        result.findings.push(finding);
        countFinding(result.stats, finding, trace.rules);
      }
      for (const { row } of runs) result.runs.push(row);
      result.scorecards.push(scorecard);
    }
    this.spool.close();
    result.runs.sort(byPlace);
    result.findings.sort((one, other) => bySeverity(one, other) || byPlace(one, other));
    result.scorecards.sort(worstFirst);
    return result;
  }

  private fold(event: AnyEvent, place: Place, agent: string, source: string, scope: Scope): void {
    const trace = this.traceOf(agent, source);
    let tracker = scope.trackers.get(agent);
    if (tracker === undefined) {
      tracker = new RunTracker(agent, trace.rules);
      scope.trackers.set(agent, tracker);
    }
    if (event.id !== undefined && !this.idsOf(tracker).isNew(event.id)) return;
    // Given the id, the tracker would remember it too.
    const step = tracker.fold(event.id === undefined ? event : { ...event, id: undefined });
    const verdict = tracker.verdict(step);
    const { run, effects, abandoned } = step;
    if (event.time !== undefined) this.earliest = Math.min(this.earliest ?? event.time, event.time);
    if (abandoned) this.closeRun(abandoned, tracker);
    if (step.fate === "agent") trace.loose.push(...effects.signals);
    let digest = run && this.openDigests.get(run);
    if (run) {
      digest ??= new RunDigest(source, agent, run, place, this.spool);
      if (run.step === 1) this.openDigests.set(run, digest);
      if (event.type === "run_end") this.closeRun({ run, effects }, tracker, place);
      else this.note(digest, { run, effects }, place);
    }
    if (event.type === "run_end") shareFamilies(scope, tracker);
    this.options.observe?.({ event, outcome: { ...step, verdict }, agent, rules: trace.rules, source, digest, scope });
  }

  private idsOf(tracker: RunTracker): RecentIds {
    let ids = this.eventIds.get(tracker);
    if (ids === undefined) {
      ids = new RecentIds(MAX_EVENT_IDS);
      this.eventIds.set(tracker, ids);
    }
    return ids;
  }

  private traceOf(agent: string, source: string): WaitingTrace {
    let trace = this.agents.get(agent);
    if (trace === undefined) {
      const { config } = this.options;
      const hasOwnBlock = Object.hasOwn(config.agents ?? {}, agent);
      const rules = hasOwnBlock ? compileRules(settingsFor(config, agent), BUILT_IN_DETECTORS) : this.sharedRules;
      trace = { rules, source, runs: [], loose: [] };
      this.agents.set(agent, trace);
    }
    trace.source = source;
    return trace;
  }

  private note(digest: RunDigest, { run, effects }: RunEffects, place?: Place): void {
    digest.add(effects, run, place);
    if (effects.faults.length > 0) this.reportFaults(effects, digest.row.source, place);
  }

  private reportFaults({ faults }: Effects, source: string, place?: Place): void {
    for (const { detector, error } of faults) {
      this.problem({ source, ...place, message: `the detector ${detector} failed here: ${messageOf(error)}` });
    }
  }

  private closeScope({ trackers }: Scope): void {
    const { now } = this.options;
    for (const tracker of trackers.values()) {
      for (const ticked of now === undefined ? [] : tracker.tick(now)) {
        const digest = this.openDigests.get(ticked.run);
        if (digest) this.note(digest, ticked);
      }
      for (const run of [...tracker.state.open.values()]) this.closeRun(tracker.abandon(run), tracker);
    }
  }

  private closeRun(ended: RunEffects, { agent, rules }: RunTracker, place?: Place): void {
    const { run } = ended;
    const digest = this.openDigests.get(run);
    if (digest === undefined) return;
    this.openDigests.delete(run);
    this.note(digest, ended, place);
    digest.close(run);
    if ((run.lastSeenAt ?? Number.POSITIVE_INFINITY) < (this.options.since ?? 0)) {
      this.oldRuns++;
      return;
    }
    // An observer holds on to the digest, and expects `finish` to complete it.
    const isStored = this.spool.isSpilling && this.options.observe === undefined;
    this.agents.get(agent)?.runs.push(isStored ? digest.store(this.spool) : digest);
    run.coverage.wasTicked = this.options.now !== undefined && run.coverage.hasTimes;
    for (const { type, reason } of notChecked(run.coverage, rules)) {
      const entry = this.unchecked.find((each) => each.type === type && each.reason === reason);
      if (entry) entry.runs++;
      else this.unchecked.push({ type, runs: 1, reason });
    }
  }
}

/** The agents of one scope together remember about as many ended runs' families as one agent would alone. */
function shareFamilies({ trackers }: Scope, { state }: RunTracker): void {
  const share = Math.max(MIN_IDLE_FAMILIES, Math.floor(MAX_FAMILIES / trackers.size));
  if (state.families.size - state.open.size > 2 * share) forgetIdleFamilies(state, share);
}

function ownerOf({ trackers }: Scope, run: string): string | undefined {
  for (const [agent, { state }] of trackers) if (state.open.has(run) || state.ended.has(run)) return agent;
  return undefined;
}

function bySeverity(one: ScannedFinding, other: ScannedFinding): number {
  return SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity];
}

function byPlace(one: { source: string } & Place, other: { source: string } & Place): number {
  if (one.source !== other.source) return one.source < other.source ? -1 : 1;
  return (one.line ?? 0) - (other.line ?? 0);
}
