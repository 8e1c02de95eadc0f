import type { MetricsSettings } from "../../config/settings.js";
import { type SignalOf, settleRun } from "../../detectors/signal.js";
import { oldestFirst, type Ring, remember, rememberNew, ringOf, slide, turn } from "../../facts/bounded.js";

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

interface Burst {
  times: number[];
  counted: boolean;
}

export interface GaugeState {
  testFailureStreak: number;
  lastTestFailures?: number;
  everGreen: boolean;
  lastGreenAt?: number;
  calls: Ring<{ failed: boolean; run?: string }>;
  /** By a call's key. Most calls are made once, and have only their time. */
  bursts: Map<string, number | Burst>;
  toolRepetitions: Map<string, number>;
}

const MAX_TRACKED_CALLS = 2000;

export function createGauges(): GaugeState {
  return { testFailureStreak: 0, everGreen: false, calls: ringOf(), bursts: new Map(), toolRepetitions: new Map() };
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

export function foldCallEnd(
  { calls }: GaugeState,
  { failed }: SignalOf<"callFinished">,
  run: string | undefined,
  metrics: MetricsSettings,
): void {
  turn(calls, { failed, run }, metrics.errorRateWindow);
}

export function foldRunEnd(state: GaugeState, end: SignalOf<"runEnded">, run: string | undefined): void {
  settleRun(state.calls, run, end);
}

export function foldCheck(state: GaugeState, { check, time }: SignalOf<"check">): void {
  if (check.passed) {
    state.everGreen = true;
    if (time !== undefined) state.lastGreenAt = Math.max(state.lastGreenAt ?? 0, time);
  }
  if (check.kind !== "test") return;
  const fell = check.failures !== undefined && check.failures < (state.lastTestFailures ?? 0);
  state.testFailureStreak = check.passed || fell ? 0 : state.testFailureStreak + 1;
  state.lastTestFailures = check.passed ? 0 : (check.failures ?? state.lastTestFailures);
}

export function foldCallStart(
  state: GaugeState,
  { key, tool, time }: SignalOf<"callStarted">,
  metrics: MetricsSettings,
): void {
  if (key === undefined || time === undefined) return;
  const known = state.bursts.get(key);
  if (known === undefined) {
    rememberNew(state.bursts, key, time, MAX_TRACKED_CALLS);
    return;
  }
  const burst = typeof known === "number" ? { times: [known], counted: false } : known;
  const threshold = metrics.toolRepetitionThreshold;
  burst.times = since(burst.times, time, metrics.toolRepetitionWindow * 1000);
  if (burst.times.length < threshold) burst.counted = false;
  slide(burst.times, time, threshold);
  remember(state.bursts, key, burst, MAX_TRACKED_CALLS);
  if (burst.counted || burst.times.length < threshold) return;
  burst.counted = true;
  const label = state.toolRepetitions.has(tool) || state.toolRepetitions.size < metrics.maxTools ? tool : "other";
  state.toolRepetitions.set(label, (state.toolRepetitions.get(label) ?? 0) + 1);
}

/** Forgets calls that are too old to join a burst. Age goes by the sender's clock, which may be behind ours. */
export function forgetOldBursts({ bursts }: GaugeState, now: number, metrics: MetricsSettings): void {
  const lastTimeOf = (burst: number | Burst): number => (typeof burst === "number" ? burst : (burst.times.at(-1) ?? 0));
  const expiry = Math.min(now, lastTimeOf([...bursts.values()].at(-1) ?? now)) - metrics.toolRepetitionWindow * 1000;
  for (const [key, burst] of bursts) if (lastTimeOf(burst) < expiry) bursts.delete(key);
}

function since(times: readonly number[], now: number, ms: number): number[] {
  return times.filter((earlier) => now - earlier <= ms);
}
