import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import { worstFirst } from "../../core/engine/agent/scorecard.js";
import { countFinding, emptyStats } from "../../core/engine/finding-stats.js";
import { SEVERITY_RANK, type Severity } from "../../core/events/finding.js";
import { isInSlice, type SliceFilter } from "../../core/events/slice-filter.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { Place } from "../readers/format.js";
import type { ReadCounts } from "../readers/read-traces.js";
import { AcrossRuns } from "./across-runs.js";
import type { RulesFor } from "./agent-rules.js";
import { type ScannedFeedback, scoreRuns } from "./feedback.js";
import { FrequentFailures } from "./frequent-failures.js";
import type { ScannedRun, ScanResult } from "./result.js";
import type { RunDigest } from "./run-digest.js";
import type { AgentStep, EventOrder, ScopeOutput } from "./scope-output.js";
import { type SortedChunk, SortedSpool } from "./sorted-spool.js";
import type { Spool } from "./spool.js";
import { scanTotals } from "./totals.js";

export interface MergeOptions {
  config: CheckedConfig;
  /** Names the config, as the source of a finding about an agent that has no trace. */
  configPath?: string;
  /** Unix milliseconds at which the time-driven detectors are judged. */
  now?: number;
  /** Unix milliseconds. Runs whose last event is older are left out. */
  since?: number;
  /** Runs outside it are left out. */
  slice?: SliceFilter;
  /** Someone holds on to the digests and expects `finish` to complete them, so they must stay in memory. */
  keepsDigests?: boolean;
}

/** An agent's runs sort before its steps, so that each step finds its run. */
type SpoolKey =
  [agent: string, kind: "run", source: string, count: number] | [agent: string, kind: "step", ...EventOrder];

/** A digest that stays in memory is given by its index. */
type Spooled = RunDigest | number | AgentStep;

/** What the scopes of some files gave, as plain data for the scan of all files to take over. */
export interface ScanPart extends Pick<ScanResult, "problems" | "warnings" | "notChecked"> {
  notices: Diagnostic[];
  spooled: SortedChunk[];
  scores: ScannedFeedback[];
  runsTooOld: number;
  runsOutsideSlice: number;
  earliest: number | undefined;
}

const MAX_NOTICES = 20;

/** Gathers what the scopes of a scan give, and in the end judges each agent across its runs. */
export class MergedScopes implements ScopeOutput {
  /** Runs that `since` left out. */
  runsTooOld = 0;
  runsOutsideSlice = 0;
  private readonly problems: Diagnostic[] = [];
  private readonly warnings: Diagnostic[] = [];
  private readonly notices: Diagnostic[] = [];
  private readonly notChecked: ScanResult["notChecked"] = [];
  private readonly spooled: SortedSpool<SpoolKey, Spooled>;
  private readonly keptDigests: RunDigest[] = [];
  private readonly scores: ScannedFeedback[] = [];
  private readonly failures = new FrequentFailures();
  private closedRuns = 0;
  private earliest: number | undefined;

  constructor(
    private readonly options: MergeOptions,
    private readonly rulesFor: RulesFor,
    spool?: Spool,
  ) {
    this.spooled = new SortedSpool(spool);
  }

  problem(diagnostic: Diagnostic): void {
    this.problems.push(diagnostic);
  }

  warning(diagnostic: Diagnostic): void {
    this.warnings.push(diagnostic);
  }

  notice(diagnostic: Diagnostic): void {
    const isNew = !this.notices.some(({ message }) => message === diagnostic.message);
    if (isNew && this.notices.length < MAX_NOTICES) this.notices.push(diagnostic);
  }

  feedback(feedback: ScannedFeedback): void {
    this.scores.push(feedback);
  }

  step(agent: string, order: EventOrder, step: AgentStep): void {
    if (!step.isTick) this.noteTime(step.time);
    this.spooled.add([agent, "step", ...order], step);
  }

  run(digest: RunDigest, notChecked: readonly { type: string; reason: string }[]): void {
    if ((digest.lastSeenAt ?? Number.POSITIVE_INFINITY) < (this.options.since ?? 0)) {
      this.runsTooOld++;
      return;
    }
    if (this.options.slice && !isInSlice(digest.row, this.options.slice)) {
      this.runsOutsideSlice++;
      return;
    }
    const { agent, source } = digest.row;
    const spooled = this.options.keepsDigests ? this.keptDigests.push(digest) - 1 : digest;
    this.spooled.add([agent, "run", source, this.closedRuns++], spooled);
    for (const { type, reason } of notChecked) this.countNotChecked({ type, runs: 1, reason });
  }

  toPart(): ScanPart {
    const { problems, warnings, notices, notChecked, runsTooOld, runsOutsideSlice, earliest, scores } = this;
    return {
      problems,
      warnings,
      notices,
      notChecked,
      runsTooOld,
      runsOutsideSlice,
      earliest,
      scores,
      spooled: this.spooled.toChunks(),
    };
  }

  addPart(part: ScanPart): void {
    for (const problem of part.problems) this.problem(problem);
    for (const warning of part.warnings) this.warning(warning);
    for (const notice of part.notices) this.notice(notice);
    for (const entry of part.notChecked) this.countNotChecked(entry);
    for (const feedback of part.scores) this.feedback(feedback);
    this.spooled.addChunks(part.spooled);
    this.runsTooOld += part.runsTooOld;
    this.runsOutsideSlice += part.runsOutsideSlice;
    this.noteTime(part.earliest);
  }

  finish(files: ReadCounts): ScanResult {
    const { notChecked, warnings, problems } = this;
    warnings.push(...this.notices);
    const runs: ScannedRun[] = [];
    const stats = emptyStats();
    const diagnostics = { notChecked, warnings, problems, files };
    const result: Omit<ScanResult, "totals" | "worthFixing"> = {
      runs,
      findings: [],
      incidents: [],
      stats,
      scorecards: [],
      ...diagnostics,
    };
    for (const agent of this.agents(runs)) {
      const { findings, incidents, scorecard } = agent.finish(this.options.now, this.earliest);
      for (const finding of findings) {
        result.findings.push(finding);
        countFinding(stats, finding, agent.rules);
      }
      for (const incident of incidents) result.incidents.push(incident);
      result.scorecards.push(scorecard);
    }
    this.spooled.close();
    const unmatched = scoreRuns(runs, this.scores);
    // Feedback on a run that was left out is no mistake.
    if (this.runsTooOld + this.runsOutsideSlice === 0) warnings.push(...unmatched);
    result.runs.sort(byPlace);
    result.findings.sort((one, other) => bySeverity(one, other) || byPlace(one, other));
    result.incidents.sort((one, other) => bySeverity(one, other) || other.runs - one.runs);
    result.scorecards.sort(worstFirst);
    return { ...result, totals: scanTotals(runs, result.incidents), worthFixing: this.failures.finish() };
  }

  private noteTime(time: number | undefined): void {
    if (time !== undefined) this.earliest = Math.min(this.earliest ?? time, time);
  }

  private countNotChecked(entry: ScanResult["notChecked"][number]): void {
    const known = this.notChecked.find(({ type, reason }) => type === entry.type && reason === entry.reason);
    if (known) known.runs += entry.runs;
    else this.notChecked.push(entry);
  }

  /** Gives each agent once it has had all its steps, and then those that were expected and have none. It fills `rows`. */
  private *agents(rows: ScannedRun[]): Generator<AcrossRuns> {
    const { config, configPath = "the config", now } = this.options;
    const absent = new Set(now === undefined ? [] : Object.keys(config.agents ?? {}));
    let current: AcrossRuns | undefined;
    // The current agent's runs, by source and number.
    const runs = new Map<string, Map<number, RunDigest>>();
    for (const [key, value] of this.spooled.sorted()) {
      const [agent] = key;
      if (current && current.agent !== agent) {
        yield current;
        current = undefined;
        runs.clear();
      }
      if (key[1] === "run") {
        const digest = (typeof value === "number" ? this.keptDigests[value] : value) as RunDigest;
        runs.set(key[2], (runs.get(key[2]) ?? new Map<number, RunDigest>()).set(digest.number, digest));
        rows.push(digest.row);
        continue;
      }
      const [source, step] = [key[3], value as AgentStep];
      const run = step.run === undefined ? undefined : runs.get(source)?.get(step.run);
      const isLeftOut = step.run !== undefined && run === undefined;
      if (isLeftOut) continue;
      current ??= new AcrossRuns(agent, this.rulesFor(agent), source);
      absent.delete(agent);
      current.add(step, source, run);
      if (run) this.failures.add(step, run.row.session ?? `${source}\n${run.number}`, source);
    }
    if (current) yield current;
    for (const agent of absent) {
      if (settingsFor(config, agent).expectEvery === undefined) continue;
      yield new AcrossRuns(agent, this.rulesFor(agent), configPath);
    }
  }
}

function bySeverity(one: { severity: Severity }, other: { severity: Severity }): number {
  return SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity];
}

function byPlace(one: { source: string } & Place, other: { source: string } & Place): number {
  if (one.source !== other.source) return one.source < other.source ? -1 : 1;
  return (one.line ?? 0) - (other.line ?? 0);
}
