import type { Settings } from "../../config/settings.js";
import { isCounted, isFailed, type RunSummary, type Signal, type SignalOf } from "../../detectors/signal.js";
import { remember, slide } from "../../facts/bounded.js";

/** What the scores are made of. `null` is unmeasured, and costs nothing. */
export interface ScoreSignals {
  /** Runs in the window. */
  runs: number;
  crashRate: number | null;
  downtimeRatio: number | null;
  consecutiveFailures: number;
  tokenSpend: number | null;
  tokenBudget: number | null;
  toolCallRatio: number | null;
  stalenessRatio: number | null;
  contradictionRate: number | null;
}

interface ScoredRun {
  failed: boolean;
  tokens: number;
  toolCalls: number;
  failedToolCalls: number;
  memoryWrites: number;
  contradictions: number;
}

export interface ScoreState {
  runs: (ScoredRun & { id?: string })[];
  consecutiveFailures: number;
  /** Spans of being paused or overdue that have ended, in Unix milliseconds. */
  downtime: [from: number, to: number][];
  /** When each memory entry was last written; 0 if the event had no time. */
  memoryWrittenAt: Map<string, number>;
  /** The agent's own count of its memory. It is preferred, since Telltale knows only the writes that it saw. */
  memorySnapshot?: { entries: number; stale: number };
}

const DAY_MS = 86_400_000;
const MAX_DOWNTIMES = 1000;
const MAX_MEMORY_ENTRIES = 10_000;

export function createScoreState(): ScoreState {
  return { runs: [], consecutiveFailures: 0, downtime: [], memoryWrittenAt: new Map() };
}

export function foldScores(state: ScoreState, signal: Signal, id: string | undefined, settings: Settings): void {
  const { kind } = signal;
  if (kind === "memory") foldMemory(state, signal);
  if (kind !== "runEnded" || !isCounted(signal)) return;
  slide(state.runs, { ...scored(signal), id }, settings.healthScorecard.windowSize);
  state.consecutiveFailures = isFailed(signal) ? state.consecutiveFailures + 1 : 0;
}

export function amendScoredRun({ runs }: ScoreState, id: string, summary: RunSummary): void {
  for (const run of runs) if (run.id === id) Object.assign(run, scored(summary));
}

function scored(summary: RunSummary): ScoredRun {
  const { tokens, toolCalls, failedToolCalls, memoryWrites, contradictions } = summary;
  return { failed: isFailed(summary), tokens, toolCalls, failedToolCalls, memoryWrites, contradictions };
}

/** When the agent became overdue by `expectEvery`, if it is. */
export function overdueSince(
  lastActiveAt: number | undefined,
  { expectEvery }: Settings,
  now: number | undefined,
): number | undefined {
  const due = (lastActiveAt ?? Infinity) + (expectEvery ?? Infinity) * 1000;
  return now !== undefined && now > due ? due : undefined;
}

export function noteDowntime(state: ScoreState, from: number, to: number): void {
  state.downtime = state.downtime.filter(([, end]) => end > to - DAY_MS);
  slide(state.downtime, [from, to], MAX_DOWNTIMES);
}

function foldMemory(state: ScoreState, { op, key, entries, stale, time }: SignalOf<"memory">): void {
  if (op === "snapshot" && entries !== undefined) state.memorySnapshot = { entries, stale: stale ?? 0 };
  if (key === undefined) return;
  if (op === "write") remember(state.memoryWrittenAt, key, time ?? 0, MAX_MEMORY_ENTRIES);
  if (op === "delete") state.memoryWrittenAt.delete(key);
}

/** `downSince` is the start of a pause or an overdue spell that still lasts. */
export function readSignals(
  state: ScoreState,
  settings: Settings,
  now: number | undefined,
  downSince: number | undefined,
): ScoreSignals {
  const { windowSize } = settings.healthScorecard;
  const runs = state.runs.length > windowSize ? state.runs.slice(-windowSize) : state.runs;
  const sum = sumOf(runs);
  const calls = sum.toolCalls;
  const divisor = settings.healthScorecard.toolCallRatio === "perTurn" ? runs.length : calls - sum.failedToolCalls;
  return {
    runs: runs.length,
    crashRate: share(sum.failed, runs.length),
    downtimeRatio: now === undefined ? null : downtimeRatio(state, now, downSince),
    consecutiveFailures: state.consecutiveFailures,
    tokenSpend: sum.tokens || null,
    tokenBudget: settings.quotas.tokenBudget ?? null,
    toolCallRatio: calls === 0 ? null : calls / Math.max(1, divisor),
    stalenessRatio: stalenessRatio(state, now, settings.memory.stalenessThresholdDays),
    contradictionRate: share(sum.contradictions, sum.memoryWrites),
  };
}

function sumOf(runs: readonly ScoredRun[]): Record<keyof ScoredRun, number> {
  const sum = { failed: 0, tokens: 0, toolCalls: 0, failedToolCalls: 0, memoryWrites: 0, contradictions: 0 };
  for (const run of runs) {
    if (run.failed) sum.failed++;
    sum.tokens += run.tokens;
    sum.toolCalls += run.toolCalls;
    sum.failedToolCalls += run.failedToolCalls;
    sum.memoryWrites += run.memoryWrites;
    sum.contradictions += run.contradictions;
  }
  return sum;
}

function share(part: number, whole: number): number | null {
  return whole > 0 ? Math.min(1, Math.max(0, part / whole)) : null;
}

function downtimeRatio({ downtime }: ScoreState, now: number, downSince: number | undefined): number | null {
  const spans = downSince === undefined ? downtime : [...downtime, [downSince, now] as const];
  const inLastDay = spans.map(([from, to]) => Math.max(0, Math.min(to, now) - Math.max(from, now - DAY_MS)));
  return share(
    inLastDay.reduce((total, span) => total + span, 0),
    DAY_MS,
  );
}

function stalenessRatio(state: ScoreState, now: number | undefined, thresholdDays: number): number | null {
  if (state.memorySnapshot) return share(state.memorySnapshot.stale, state.memorySnapshot.entries);
  if (now === undefined) return null;
  let stale = 0;
  for (const time of state.memoryWrittenAt.values()) if (time > 0 && now - time > thresholdDays * DAY_MS) stale++;
  return share(stale, state.memoryWrittenAt.size);
}
