import type { Coverage } from "../../../core/detectors/coverage.js";
import { notChecked } from "../../../core/engine/not-checked.js";
import type { Rules } from "../../../core/engine/rules.js";
import { type RunRecord, Timeline, type TimelineEntry } from "../../../core/engine/timeline.js";
import { type Finding, SEVERITY_RANK } from "../../../core/events/finding.js";
import { parseTime } from "../../../core/events/time.js";
import { quotedVerdict } from "../../scan/quoted-verdict.js";
import type { ScannedRun } from "../../scan/result.js";
import type { RunDigest } from "../../scan/run-digest.js";
import type { Observed } from "../../scan/scanner.js";

interface Collected {
  digest: RunDigest;
  rules: Rules;
  coverage: Coverage;
  timeline: Timeline;
  /** The runs of its file, by id. */
  neighbours: Map<string, Collected[]>;
  /** It was asked for, or is below one that was. */
  isWanted: boolean;
}

const MAX_CHARS = 64_000_000;

/** 0 for a run with nothing to explain. */
export function gravityOf({ findings, status }: { findings: readonly Finding[]; status: string }): number {
  const failed = status === "error" || status === "stopped";
  return findings.reduce((worst, { severity }) => Math.max(worst, 1 + 2 * SEVERITY_RANK[severity]), failed ? 2 : 0);
}

/**
 * Keeps the events of runs while a scan goes by. Which runs matter is known only at the end, and standard input
 * cannot be read twice, so beyond `maxChars` it lets go of the least telling ones.
 */
export class RunCollector {
  private readonly runs = new Map<ScannedRun, Collected>();
  private readonly scopes = new WeakMap<object, Collected["neighbours"]>();
  private holding: Collected[] = [];
  private chars = 0;

  /** With `isAskedFor`, only those runs and their subagents need their events. */
  constructor(
    private readonly isAskedFor?: (run: ScannedRun) => boolean,
    private readonly maxChars = MAX_CHARS,
  ) {}

  readonly observe = (observed: Observed): void => {
    const { event, outcome, digest, agent, scope } = observed;
    const lateFor = (): Collected | undefined => find(this.scopes.get(scope), outcome.runId, agent);
    const run = digest ? (this.runs.get(digest.row) ?? this.begin(observed, digest)) : lateFor();
    if (run === undefined) return;
    const before = run.timeline.chars;
    if (this.isAskedFor && event.type === "run_start" && !run.isWanted) {
      // A subagent may be read before its parent, so only a run without one is sure to be of no use.
      const parent = outcome.run?.parent;
      run.isWanted = find(run.neighbours, parent, agent)?.isWanted === true;
      if (outcome.run && parent === undefined) run.timeline.release();
    }
    run.timeline.add(outcome);
    this.chars += run.timeline.chars - before;
    if (this.chars > this.maxChars) this.makeRoom();
  };

  /** The records of a finished scan's runs, in their order. Each is also among its parent's children. */
  records(rows: readonly ScannedRun[]): RunRecord[] {
    const records = new Map<Collected | undefined, RunRecord>();
    for (const run of rows.map((row) => this.runs.get(row))) if (run) records.set(run, recordOf(run));
    for (const [run, record] of records) {
      const parent = records.get(find(run?.neighbours, record.parent, record.agent));
      parent?.children.push(record);
    }
    breakCycles([...records.values()]);
    return [...records.values()];
  }

  private begin({ scope, rules, outcome }: Observed, digest: RunDigest): Collected | undefined {
    if (outcome.run === undefined) return undefined;
    const neighbours = this.scopes.get(scope) ?? new Map<string, Collected[]>();
    const isWanted = this.isAskedFor?.(digest.row) === true;
    const run = { digest, rules, coverage: outcome.run.coverage, timeline: new Timeline(), neighbours, isWanted };
    this.scopes.set(scope, neighbours.set(digest.row.run, [...(neighbours.get(digest.row.run) ?? []), run]));
    this.runs.set(digest.row, run);
    this.holding.push(run);
    return run;
  }

  /** The healthy and the old go first. A run that is still going may yet go wrong. */
  private makeRoom(): void {
    const newest = this.holding.at(-1);
    const worth = (run: Collected): number =>
      run.isWanted || run === newest ? 10 : gravityOf({ findings: run.digest.findings, status: run.digest.row.status });
    for (const { timeline } of this.holding.toSorted((one, other) => worth(one) - worth(other))) {
      if (this.chars <= this.maxChars * 0.75) break;
      this.chars -= timeline.chars;
      timeline.release();
    }
    this.holding = this.holding.filter(({ timeline }) => timeline.chars > 0);
  }
}

/** A subagent may be an agent of its own, so another agent's run will do if this one has none by that id. */
function find(runs: Collected["neighbours"] | undefined, id: string | undefined, agent: string): Collected | undefined {
  const named = id === undefined ? undefined : runs?.get(id);
  return named?.findLast(({ digest }) => digest.row.agent === agent) ?? named?.[0];
}

function recordOf({ digest, rules, coverage, timeline }: Collected): RunRecord {
  const { row, findings, lastSeenAt } = digest;
  const contents = timeline.contents();
  return {
    ...row,
    ...contents,
    timeline: withQuotedVerdicts(contents.timeline),
    rules,
    findings,
    given: row.given ?? "allow",
    callsAfterStop: row.afterStop?.toolCalls,
    startedAt: parseTime(row.startedAt),
    lastSeenAt,
    notChecked: notChecked(coverage, rules),
    children: [],
  };
}

/** A verdict that a result quotes was given to its call. */
function withQuotedVerdicts(entries: readonly TimelineEntry[]): TimelineEntry[] {
  const quoted = new Map(entries.map(({ step, event, result }) => [result?.callStep ?? step, quotedVerdict(event)]));
  return entries.map((entry) => ({ ...entry, given: quoted.get(entry.step) ?? entry.given }));
}

/** Runs that name each other as parent would have no top, and a walk down from one would never end. */
function breakCycles(records: readonly RunRecord[]): void {
  const seen = new Set<RunRecord>();
  for (const top of [...topsOf(records), ...records]) {
    const family = seen.has(top) ? [] : [top];
    for (const member of family) {
      seen.add(member);
      member.children = member.children.filter((child) => !seen.has(child));
      for (const child of member.children) family.push(child);
    }
  }
}

/** The runs that are no other's subagent. */
export function topsOf(records: readonly RunRecord[]): RunRecord[] {
  const below = new Set(records.flatMap(({ children }) => children));
  return records.filter((record) => !below.has(record));
}
