import type { FactSettings } from "../config/settings.js";
import type { Call } from "./call.js";
import type { FinishedCall } from "./finished-call.js";
import { SHORT_ANSWER_CHARS } from "./results/job-status.js";

/** What is remembered of one call, to tell waiting from looping when it is made again. */
export interface Pace {
  time?: number;
  /** The run's totals when it was last made. */
  sleptBefore: number;
  newsBefore: number;
  writeCallsBefore: number;
  /** Since the run last had news: the count of repeats after short pauses, and the time spent in long ones. */
  patientRepeats: number;
  waitedSeconds: number;
  /** Its last answer said that the job is pending. */
  wasPending?: boolean;
  /** That answer was so short that the call can only have been a status query. */
  saidOnlyThat?: boolean;
  /** Its last answer was an error that may pass. */
  wasTransient?: boolean;
  /** The ages that its last answer showed, and whether they have ever changed. */
  ages?: string;
  isAging?: boolean;
  /** How long its last answer took. */
  answerSeconds?: number;
}

/** A run's totals. */
export interface RunPace {
  sleptSeconds: number;
  /** Successful calls that were new or had a new result. */
  news: number;
  /** Calls that write, with news or without. */
  writeCalls: number;
}

/** An answer that takes this long was held back by the tool, and not merely slow. */
const HELD_SECONDS = 1;
/** With pauses this long, waiting is bounded by time and not by a count: a slow test suite outlasts any count. */
const LONG_PAUSE_SECONDS = 3;
/** A move's result that is longer than this shows the screen. If it stays the same, nothing moved. */
const MAX_ACKNOWLEDGEMENT_CHARS = 300;

export function startPace(call: Call, run: RunPace): Pace {
  return {
    time: call.time,
    sleptBefore: run.sleptSeconds,
    newsBefore: run.news,
    writeCallsBefore: run.writeCalls,
    patientRepeats: 0,
    waitedSeconds: 0,
  };
}

/** Sets `waiting` and `isDeliberate` on a call that was made before. */
export function judgeRepeat(call: Call, pace: Pace, run: RunPace, settings: FactSettings): void {
  const { kind, waits, onlySleeps, isMove = false } = call.facts;
  // With a write in between, the agent is trying something out, and its sleep only lets that take effect.
  const slept = run.writeCalls === pace.writeCallsBefore || onlySleeps ? run.sleptSeconds - pace.sleptBefore : 0;
  const gap = Math.max(slept, secondsBetween(pace.time, call.time) ?? 0);
  const isSlow = gap >= settings.patientGap;
  const pause = Math.max(slept, heldSeconds(call, pace), isSlow && pace.wasPending ? gap : 0);
  if (pace.newsBefore !== run.news) pace.patientRepeats = pace.waitedSeconds = 0;
  pace.time = call.time;
  pace.sleptBefore = run.sleptSeconds;
  pace.newsBefore = run.news;
  pace.writeCallsBefore = run.writeCalls;
  if (pace.isAging) call.watchesAge = true;
  if (settings.maxPatientRepeats === 0) return;

  call.isDeliberate = pause > 0 || isMove;
  if (!call.isDeliberate && !isSlow && !pace.saidOnlyThat && kind !== "poll") return;
  const awaitsSomething = pace.wasPending || pace.wasTransient || waits || onlySleeps || kind === "poll";
  if (awaitsSomething && pause >= LONG_PAUSE_SECONDS) pace.waitedSeconds += Math.max(gap, pause);
  else pace.patientRepeats++;
  const isOverdue = pace.patientRepeats > settings.maxPatientRepeats || pace.waitedSeconds > settings.maxWait;
  call.waiting = isOverdue ? "overdue" : "patient";
}

/** `time` is that of the result. */
export function noteAnswer(pace: Pace, { call, result }: FinishedCall, time: number | undefined): void {
  pace.wasPending = result.status === "pending";
  pace.saidOnlyThat = pace.wasPending && (result.length ?? 0) <= SHORT_ANSWER_CHARS;
  pace.wasTransient = result.transient || result.absent;
  pace.isAging ||= pace.ages !== undefined && pace.ages !== result.ages;
  pace.ages = result.ages;
  pace.answerSeconds = secondsBetween(call.time, time);
}

/** Whether time alone is likely to change this result. */
function mayChangeByWaiting({ call, succeeded, result }: FinishedCall): boolean {
  if (result.status) return result.status === "pending";
  return succeeded || result.transient === true || (result.absent === true && call.isDeliberate === true);
}

/** What waiting can do for a call: it is `likely` to help, it `may` as far as the error tells, or it is of `no` use. */
export function useOfWaiting(finished: FinishedCall): "likely" | "may" | "no" {
  const { call, result } = finished;
  if (call.facts.kind === "send") return "no";
  if (mayChangeByWaiting(finished)) return "likely";
  // The latest job may be finished because the one that is awaited has not been created yet.
  return !result.lasting && !call.facts.isMove && (result.failed || result.status === "finished") ? "may" : "no";
}

/** Whether the call counts as waiting, now that its result is known. */
export function waitingOf(finished: FinishedCall, pace: Pace | undefined, settings: FactSettings): Call["waiting"] {
  const { call, result } = finished;
  const showsSameView = call.facts.isMove && (result.length ?? 0) > MAX_ACKNOWLEDGEMENT_CHARS;
  if (!mayChangeByWaiting(finished) || showsSameView) return undefined;
  // A first answer is not read for a status, so only now does it show that the first repeat was waiting.
  return call.waiting ?? (pace?.saidOnlyThat && settings.maxPatientRepeats > 0 ? "patient" : undefined);
}

/** A patient sleep or move. Detectors skip it, because only the calls around it show whether there is progress. */
export function isInterlude({ call, waiting }: Pick<FinishedCall, "call" | "waiting">): boolean {
  return waiting === "patient" && (call.facts.isMove === true || call.facts.onlySleeps === true);
}

function heldSeconds({ facts }: Call, { wasPending, answerSeconds }: Pace): number {
  // In a trace without times, a tool that is named for waiting is assumed to have waited.
  if (answerSeconds === undefined) return facts.waits ? HELD_SECONDS : 0;
  return (facts.waits || facts.kind === "poll" || wasPending) && answerSeconds >= HELD_SECONDS ? answerSeconds : 0;
}

function secondsBetween(start: number | undefined, end: number | undefined): number | undefined {
  return start === undefined || end === undefined ? undefined : (end - start) / 1000;
}
