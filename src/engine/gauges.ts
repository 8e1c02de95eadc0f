import type { MetricsSettings } from "../config/settings.js";
import { isWithdrawn, type Signal, type SignalOf } from "../detectors/signal.js";
import { oldestFirst, type Ring, remember, rememberNew, ringOf, slide, turn } from "../facts/bounded.js";

/** Whether an agent is getting anywhere. */
export interface ProgressGauges {
  /** Test runs in a row whose failure count did not fall. */
  testFailureStreak: number;
  /** Since the last test, lint or type check that passed; 0 before the first. */
  secondsSinceLastGreen: number;
  everGreen: boolean;
  /** Failed calls ÷ all, over the last `metrics.errorRateWindow` calls. */
  toolErrorRate: number;
  /** Bursts of one same call, by tool. */
  toolRepetitions: Record<string, number>;
}

export interface GaugeState {
  testFailureStreak: number;
  lastTestFailures?: number;
  everGreen: boolean;
  lastGreenAt?: number;
  calls: Ring<{ failed: boolean; run?: string }>;
  /** The recent times of each call, and whether its current burst was counted. */
  bursts: Map<string, { times: number[]; counted: boolean }>;
  toolRepetitions: Map<string, number>;
}

const MAX_TRACKED_CALLS = 2000;

export function createGauges(): GaugeState {
  return { testFailureStreak: 0, everGreen: false, calls: ringOf(), bursts: new Map(), toolRepetitions: new Map() };
}

export function foldGauges(state: GaugeState, signal: Signal, run: string | undefined, metrics: MetricsSettings): void {
  const { kind } = signal;
  if (kind === "check") foldCheck(state, signal);
  else if (kind === "callStarted") foldRepetition(state, signal, metrics);
  else if (kind === "callFinished") turn(state.calls, { failed: signal.failed, run }, metrics.errorRateWindow);
  else if (kind === "runEnded") {
    if (isWithdrawn(signal)) state.calls = ringOf(oldestFirst(state.calls).filter((call) => call.run !== run));
    for (const call of state.calls.entries) if (call.run === run) call.run = undefined;
  }
}

export function readGauges(state: GaugeState, now: number | undefined, metrics: MetricsSettings): ProgressGauges {
  const calls = oldestFirst(state.calls).slice(-metrics.errorRateWindow);
  const { lastGreenAt } = state;
  return {
    testFailureStreak: state.testFailureStreak,
    secondsSinceLastGreen: now === undefined || lastGreenAt === undefined ? 0 : Math.max(0, now - lastGreenAt) / 1000,
    everGreen: state.everGreen,
    toolErrorRate: calls.length === 0 ? 0 : calls.filter((call) => call.failed).length / calls.length,
    toolRepetitions: Object.fromEntries(state.toolRepetitions),
  };
}

function foldCheck(state: GaugeState, { check, time }: SignalOf<"check">): void {
  if (check.passed) {
    state.everGreen = true;
    if (time !== undefined) state.lastGreenAt = Math.max(state.lastGreenAt ?? 0, time);
  }
  if (check.kind !== "test") return;
  const fell = check.failures !== undefined && check.failures < (state.lastTestFailures ?? 0);
  state.testFailureStreak = check.passed || fell ? 0 : state.testFailureStreak + 1;
  state.lastTestFailures = check.passed ? 0 : (check.failures ?? state.lastTestFailures);
}

function foldRepetition(
  state: GaugeState,
  { key, tool, time }: SignalOf<"callStarted">,
  metrics: MetricsSettings,
): void {
  if (key === undefined || time === undefined) return;
  const burst = state.bursts.get(key);
  if (burst === undefined) {
    rememberNew(state.bursts, key, { times: [time], counted: false }, MAX_TRACKED_CALLS);
    return;
  }
  const threshold = metrics.toolRepetitionThreshold;
  burst.times = burst.times.filter((earlier) => time - earlier <= metrics.toolRepetitionWindow * 1000);
  if (burst.times.length < threshold) burst.counted = false;
  slide(burst.times, time, threshold);
  remember(state.bursts, key, burst, MAX_TRACKED_CALLS);
  if (burst.counted || burst.times.length < threshold) return;
  burst.counted = true;
  const label = state.toolRepetitions.has(tool) || state.toolRepetitions.size < metrics.maxTools ? tool : "other";
  state.toolRepetitions.set(label, (state.toolRepetitions.get(label) ?? 0) + 1);
}
