import type { FactSettings, Settings } from "../config/settings.js";
import type { EventOf } from "../events/event.js";
import { MASK } from "../events/secrets/secrets.js";
import { remember, rememberNew, slide } from "./bounded.js";
import { type Call, echoOf, previewArguments, safePreview, storedPreview } from "./call.js";
import { argumentsOf, callFacts, shellLine } from "./call-facts.js";
import { type Check, concludedChecks } from "./checks/checks.js";
import { followJob, type Jobs, originOf, watchLog } from "./checks/jobs.js";
import type { FinishedCall } from "./finished-call.js";
import { outputText } from "./results/failure-structure.js";
import { argumentWords } from "./results/quoted-arguments.js";
import { type ResultFacts, resultFacts } from "./results/result-facts.js";
import { differPlainly, resultHash } from "./results/volatile.js";
import { withheldQueries } from "./text/names.js";
import { toolSettings } from "./tool-settings.js";
import { judgeRepeat, noteAnswer, type Pace, type RunPace, startPace, waitingOf } from "./waiting.js";

const MAX_OPEN_CALLS = 1000;
const MAX_DISTINCT_CALLS = 512;
const MAX_RESULTS_PER_CALL = 4;
/** Output that a run keeps as text, in the hope that its call never repeats and it never needs masking. */
const MAX_UNHASHED_CHARS = 1_000_000;
const NO_CHECKS: readonly Check[] = [];

interface SeenResult {
  outcome: number;
  /** The attempt that first got it. */
  attempt: number;
  exitCode?: number;
  failed: boolean;
  text?: string;
  hash?: string;
}

interface SeenCall {
  occurrences: number;
  attempt: number;
  batch?: string;
  pace: Pace;
  /** The run's counts when it last finished. */
  writes: number;
  changes: number;
  /** Newest last. */
  results: SeenResult[];
}

/** One run's tool history. */
export interface CallHistory extends RunPace {
  open: Call[];
  /** Finished, but held back until the earlier calls of their batch have finished too. */
  held: FinishedCall[];
  seen: Map<string, SeenCall>;
  attempts: number;
  lastBatch?: string;
  hasResult: boolean;
  outcomes: number;
  changes: number;
  /** The changes by calls that are known to write. */
  writes: number;
  unhashedChars: number;
}

export function createHistory(): CallHistory {
  return {
    open: [],
    held: [],
    seen: new Map(),
    attempts: 0,
    lastBatch: undefined,
    hasResult: false,
    outcomes: 0,
    changes: 0,
    writes: 0,
    sleptSeconds: 0,
    news: 0,
    writeCalls: 0,
    unhashedChars: 0,
  };
}

/** Once a person has spoken, doing something again is a fresh start. Open calls still get their results. */
export function forgetCalls(history: CallHistory): void {
  history.seen.clear();
  history.unhashedChars = 0;
}

/** The model has lost what it read, so reading it again is as fair as after a change. */
export function noteCompaction(history: CallHistory): void {
  history.changes++;
}

/** `followsCall`: the event before was a call too, so the model cannot have seen that one's result. */
export function startCall(
  history: CallHistory,
  event: EventOf<"tool_call">,
  step: number,
  followsCall: boolean,
  settings: Settings,
): Call {
  const { tool: name, batch } = event;
  const tool = toolSettings(settings.tools, name);
  const args = argumentsOf(event);
  const line = shellLine(name, args);
  const facts = callFacts(event, args, line, tool);
  if (settings.capture === "none" && args !== MASK) {
    if (line) facts.echo ??= echoOf(previewArguments(args, line));
    if (!facts.isShell) facts.queries ??= withheldQueries(safePreview(previewArguments(args, line))) || undefined;
  }
  const isSibling = batch === history.lastBatch && (batch !== undefined || followsCall);
  // A script may run on while the model makes other calls. What it repeats is still of the attempt that began it.
  const seen = batch === undefined || facts.key === undefined ? undefined : history.seen.get(facts.key);
  const resumed = seen?.batch === batch ? seen?.attempt : undefined;
  if (resumed === undefined && !isSibling) history.attempts++;
  if (resumed === undefined) history.lastBatch = batch;
  const call: Call = {
    id: event.call,
    tool: name,
    step,
    time: event.time,
    batch,
    attempt: resumed ?? history.attempts,
    facts,
    exempt: tool.exempt === true,
    resultsUnknown: !history.hasResult,
    occurrence: 1,
    waiting: undefined,
    isDeliberate: false,
    argsPreview:
      settings.capture === "none" || args === MASK ? "" : (storedPreview(event) ?? previewArguments(args, line)),
  };
  if (settings.capture === "none" && args !== MASK) call.argumentWords = argumentWords(previewArguments(args, line));
  if (facts.key !== undefined) noteOccurrence(history, call, facts.key, settings.facts);
  history.sleptSeconds += facts.sleepSeconds ?? 0;
  if (facts.kind === "write" && !facts.sleepSeconds) history.writeCalls++;
  slide(history.open, call, MAX_OPEN_CALLS);
  return call;
}

function noteOccurrence(history: CallHistory, call: Call, key: string, settings: FactSettings): void {
  const seen = history.seen.get(key);
  if (seen === undefined) {
    const first: SeenCall = {
      occurrences: 1,
      attempt: call.attempt,
      batch: call.batch,
      pace: startPace(call, history),
      writes: 0,
      changes: 0,
      results: [],
    };
    rememberNew(history.seen, key, first, MAX_DISTINCT_CALLS);
    return;
  }
  judgeRepeat(call, seen.pace, history, settings);
  if (seen.attempt !== call.attempt) seen.occurrences++;
  seen.attempt = call.attempt;
  seen.batch = call.batch;
  call.occurrence = seen.occurrences;
  remember(history.seen, key, seen, MAX_DISTINCT_CALLS);
}

/** Pairs a result with its call and judges it. Undefined if no such call is open. `jobs` gives those of the session. */
export function finishCall(
  history: CallHistory,
  event: EventOf<"tool_result">,
  step: number,
  settings: FactSettings,
  jobs: () => Jobs,
): FinishedCall | undefined {
  const call = takeOpenCall(history.open, event.call);
  if (call === undefined) return undefined;
  const report = event.blocked ? undefined : followJob(jobs, event, call);
  const output = event.blocked ? undefined : outputText(event.output);
  const result: ResultFacts = event.blocked ? {} : resultFacts(event, output, call, settings, report);
  const blocked = event.blocked === true || result.refused === true;
  const text = blocked ? undefined : output;
  const job = report?.job;
  const checks = result.checks?.length ? concludedChecks(result.checks, job?.key ?? keyOfChecks(call)) : NO_CHECKS;
  if (job === undefined) watchLog(jobs, call, result.checks);
  else if (result.interrupted || (job.isOver && result.length)) job.isSettled = true;
  const finished: FinishedCall = {
    call,
    result,
    step,
    blocked,
    succeeded: !blocked && !result.failed && checks.every(({ passed }) => passed),
    checks,
    origin: report && originOf(report),
    outcome: ++history.outcomes,
    news: true,
    repeated: false,
    afterChange: false,
    waiting: undefined,
    changed: false,
    changesBefore: 0,
  };
  const seen = call.facts.key === undefined ? undefined : history.seen.get(call.facts.key);
  if (seen) compareWithEarlier(history, seen, finished, text, settings);
  if (seen && !blocked) noteAnswer(seen.pace, finished, event.time);
  if (finished.news && finished.succeeded && call.facts.kind !== "think") history.news++;
  else finished.waiting = waitingOf(finished, seen?.pace, settings);
  history.hasResult ||= !blocked;
  history.held.push(finished);
  return finished;
}

function takeOpenCall(open: Call[], id: string | undefined): Call | undefined {
  if (open.length === 1 && open[0]?.id === id) return open.pop();
  let index = id === undefined ? 0 : indexOfCall(open, id);
  if (index === -1) index = indexOfCall(open, undefined);
  if (index === -1) return undefined;
  return index === 0 ? open.shift() : open.splice(index, 1)[0];
}

function indexOfCall(open: readonly Call[], id: string | undefined): number {
  return open.findIndex((call) => call.id === id);
}

function keyOfChecks({ facts, tool }: Call): string {
  return facts.checks?.[0]?.key ?? facts.key ?? tool;
}

/** Gives the call the outcome of an earlier one with the same result. */
function compareWithEarlier(
  history: CallHistory,
  seen: SeenCall,
  finished: FinishedCall,
  text: string | undefined,
  settings: FactSettings,
): void {
  const { result, call } = finished;
  const current: SeenResult = {
    outcome: finished.outcome,
    attempt: call.attempt,
    exitCode: result.exitCode,
    failed: result.failed === true,
    text: result.hash === undefined ? text : undefined,
    hash: result.hash,
  };
  // A blocked call told the model nothing new, so it stands for the last answer that it had.
  const earlier = finished.blocked || !settings.compareResults ? seen.results.at(-1) : sameAs(current, seen, settings);
  if (earlier === undefined) {
    if (seen.results.length === 0) seen.results = [current];
    else slide(seen.results, current, MAX_RESULTS_PER_CALL);
    history.unhashedChars += current.text?.length ?? 0;
    if (history.unhashedChars > MAX_UNHASHED_CHARS) hashOldest(history, settings, MAX_UNHASHED_CHARS / 2);
    return;
  }
  finished.news = false;
  finished.outcome = earlier.outcome;
  finished.repeated = earlier.attempt !== call.attempt;
  if (earlier !== seen.results.at(-1)) seen.results.push(...seen.results.splice(seen.results.indexOf(earlier), 1));
}

function sameAs(current: SeenResult, { results }: SeenCall, settings: FactSettings): SeenResult | undefined {
  for (let index = results.length - 1; index >= 0; index--) {
    const earlier = results[index] as SeenResult;
    if (isSameResult(earlier, current, settings)) return earlier;
  }
  return undefined;
}

function isSameResult(one: SeenResult, other: SeenResult, settings: FactSettings): boolean {
  if (one.failed !== other.failed || one.exitCode !== other.exitCode) return false;
  if (one.text !== undefined && other.text !== undefined) {
    if (one.text === other.text) return true;
    if (differPlainly(one.text, other.text)) return false;
  }
  const hash = hashOf(one, settings);
  return hash !== undefined && hash === hashOf(other, settings);
}

function hashOf(result: SeenResult, settings: FactSettings): string | undefined {
  if (result.text !== undefined) result.hash = resultHash(result.text, settings.ignoreResultFields);
  result.text = undefined;
  return result.hash;
}

function hashOldest(history: CallHistory, settings: FactSettings, charsToKeep: number): void {
  const unhashed = [...history.seen.values()].flatMap((seen) => seen.results).filter((each) => each.text !== undefined);
  history.unhashedChars = 0;
  for (const result of unhashed.reverse()) {
    const total = history.unhashedChars + (result.text?.length ?? 0);
    if (total < charsToKeep) history.unhashedChars = total;
    else hashOf(result, settings);
  }
}

/**
 * The finished calls that detectors may see now, in the order in which they were made: results of one batch
 * arrive in any order, and that must not change a finding. With `all`, nothing is held back.
 */
export function releaseCalls(history: CallHistory, all: boolean): FinishedCall[] {
  const { held, open } = history;
  if (held.length > 1) held.sort((one, other) => one.call.step - other.call.step);
  const firstWaiting = all || open.length === 0 || held.length >= MAX_OPEN_CALLS ? -1 : firstToWait(history);
  const released = firstWaiting === -1 ? held : held.splice(0, firstWaiting);
  if (released === held) history.held = [];
  for (const finished of released) judgeChange(history, finished);
  return released;
}

function firstToWait({ held, open }: CallHistory): number {
  return held.findIndex(({ call }) =>
    open.some((sibling) => sibling.attempt === call.attempt && sibling.step < call.step),
  );
}

function judgeChange(history: CallHistory, finished: FinishedCall): void {
  const { kind, isShell, key } = finished.call.facts;
  const seen = key === undefined ? undefined : history.seen.get(key);
  finished.changesBefore = history.changes;
  if (finished.blocked) return;
  // Any change may alter what a read finds. Other calls may be changes themselves, so for them only sure writes count.
  const isStale =
    seen !== undefined && (kind === "read" ? seen.changes < history.changes : seen.writes < history.writes);
  finished.afterChange = !finished.news && isStale;
  const mayWrite = finished.succeeded ? kind !== "read" && kind !== "think" : isShell === true && kind === "write";
  // An edit that is put back after a revert has the old result and a real effect. Doing so over and over is a cycle.
  const isPutBack = kind === "write" && finished.afterChange && finished.call.occurrence === 2;
  finished.changed = mayWrite && (finished.news || isPutBack);
  if (finished.changed) history.changes++;
  if (finished.changed && kind === "write") history.writes++;
  if (seen === undefined) return;
  seen.changes = history.changes;
  seen.writes = history.writes;
}

/** Replaces the raw output that the history holds by hashes, as a snapshot needs. */
export function dropRawOutput(history: CallHistory, settings: FactSettings): void {
  hashOldest(history, settings, 0);
}
