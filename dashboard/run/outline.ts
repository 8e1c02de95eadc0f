import type { TimelineEntry } from "../../src/core/engine/timeline.js";
import { type Finding, SEVERITY_RANK, type Verdict } from "../../src/core/events/finding.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { givenVerdict } from "../../src/traces/reports/forensic/interventions.js";
import { foldRepeats } from "../../src/traces/reports/forensic/repeats.js";
import { type Turn, turnsOf } from "../../src/traces/reports/forensic/timeline-turns.js";
import type { RunSummary } from "./run-loader.js";

/** What the guard said of a step, other than `allow`. */
export interface StepVerdict extends Verdict {
  action: Exclude<Verdict["action"], "allow">;
  /** No verdict of the run reached the agent. */
  wouldHave: boolean;
}

/** What one line of the timeline is about: a call with its result, or another event. */
export interface Step {
  number: number;
  main: TimelineEntry;
  answer?: TimelineEntry;
  /** A model response without words, which only asked for this call. */
  lead?: TimelineEntry;
  /** Those about it, worst first. */
  findings: Finding[];
  verdict?: StepVerdict;
  failed: boolean;
  /** The runs that it started. */
  children: RunInfo[];
  /** Something first happened here, so it stays in sight when its repeats are folded. */
  isLandmark: boolean;
}

/** A stretch of the run. With several rounds, each repeats the first. */
export interface Passage {
  rounds: Step[][];
  /** The calls, or other events, in a round. */
  period: number;
}

export interface Outline {
  steps: Step[];
  passages: Passage[];
  /** By the number of any event that it covers. */
  stepAt: Map<number, Step>;
}

export function outlineOf(entries: readonly TimelineEntry[], run: RunSummary): Outline {
  const passages = foldRepeats(turnsOf(entries)).map(({ shown, folded }): Passage => {
    const rounds = [shown.flatMap(stepsOf)];
    for (let start = 0; start < folded.length; start += shown.length)
      rounds.push(folded.slice(start, start + shown.length).flatMap(stepsOf));
    return { rounds, period: shown.length };
  });
  const steps = passages.flatMap(({ rounds }) => rounds.flat());
  const stepAt = new Map<number, Step>();
  for (const step of steps) for (const entry of entriesIn(step)) stepAt.set(entry.step, step);
  markFindings(stepAt, run.findings);
  markVerdicts(steps, run);
  for (const child of run.children) {
    const starter = starterOf(child, steps);
    starter?.children.push(child);
    if (starter) starter.isLandmark = true;
  }
  return { steps, passages, stepAt };
}

export function entriesIn({ lead, main, answer }: Step): TimelineEntry[] {
  return [lead, main, answer].filter((entry) => entry !== undefined);
}

export function isProblem({ failed, findings, verdict, children }: Step): boolean {
  return failed || findings.length > 0 || verdict !== undefined || children.some(isTroubled);
}

export function isTroubled({ worst, status, paused, failedToolCalls }: RunInfo): boolean {
  return worst !== undefined || (!paused && (status === "error" || status === "stopped")) || failedToolCalls > 0;
}

function stepsOf({ lead, main, answer }: Turn): Step[] {
  const hasWords = [lead?.event.text, lead?.event.reasoning].some((text) => typeof text === "string" && text.trim());
  return lead && hasWords ? [stepOf(lead), stepOf(main, answer)] : [stepOf(main, answer, lead)];
}

function stepOf(main: TimelineEntry, answer?: TimelineEntry, lead?: TimelineEntry): Step {
  const failed = hasFailed(answer ?? main);
  return { number: main.step, main, answer, lead, findings: [], failed, children: [], isLandmark: false };
}

function hasFailed({ event, result }: TimelineEntry): boolean {
  if (result) return result.failed || result.check?.passed === false;
  if (event.type === "tool_result") return event.ok === false;
  if (event.type === "check") return event.exitCode !== 0 || Boolean(event.failures);
  if (event.type === "run_end") return !event.paused && (event.status === "error" || event.status === "stopped");
  return event.type === "error" || (event.type === "guardrail" && event.allowed === false);
}

function markFindings(stepAt: Map<number, Step>, findings: readonly Finding[]): void {
  for (const finding of findings.toSorted(worstFirst)) {
    const found = stepAt.get(finding.step ?? 0);
    if (found) found.isLandmark = true;
    for (const step of new Set([found, ...finding.steps.map((number) => stepAt.get(number))]))
      step?.findings.push(finding);
  }
}

export function worstFirst(one: Finding, other: Finding): number {
  return SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity] || (one.step ?? 0) - (other.step ?? 0);
}

function markVerdicts(steps: readonly Step[], { wouldHave = false, given }: RunSummary): void {
  const seen = new Set<Verdict["action"]>();
  for (const step of steps) {
    const verdicts = entriesIn(step).flatMap((entry): StepVerdict[] => {
      // A run that release 0.1.0 stored has no `given`, and only some of its events state one.
      const isGivenKnown = given !== undefined || entry.given !== "allow";
      const { action, message } = isGivenKnown && !wouldHave ? givenVerdict(entry) : entry.verdict;
      return action === "allow" ? [] : [{ action, message, wouldHave }];
    });
    step.verdict = verdicts.find(({ action }) => action === "stop") ?? verdicts[0];
    if (step.verdict === undefined) continue;
    step.isLandmark ||= !seen.has(step.verdict.action);
    seen.add(step.verdict.action);
    // A stop is final, and every later step only repeats it.
    if (step.verdict.action === "stop") return;
  }
}

/** No event names the call that started a run, so times decide: a call that was under way, else the step before. */
function starterOf({ startedAt }: RunInfo, steps: readonly Step[]): Step | undefined {
  const time = Date.parse(startedAt);
  const before = steps.filter(({ main }) => (main.event.time ?? 0) <= time && main.event.type !== "run_end");
  const underWay = before.filter(
    ({ main, answer }) => main.event.type === "tool_call" && (answer?.event.time ?? time) >= time,
  );
  return underWay.findLast(({ children }) => children.length === 0) ?? underWay.at(-1) ?? before.at(-1) ?? steps[0];
}
