import type { HealthSettings } from "../config/settings.js";
import { slide } from "../facts/bounded.js";
import { describeCall } from "../facts/call.js";
import { hashJson } from "../facts/hash.js";
import { type Beat, onEachBeat, TRY_SOMETHING_ELSE } from "./call-sequence.js";
import { lacksArgumentsOrOutput } from "./coverage.js";
import { defineDetector, type RunContext } from "./detector.js";

interface Cycle {
  period: number;
  /** Calls that have kept the period so far. */
  length: number;
  firstStep: number;
  subject: string;
}

interface Track {
  window: Beat[];
  cycle?: Cycle;
}

interface State {
  answered: Track;
  unanswered: Track;
}

/** A batch that is sent a second time is one repeat, like a call that is made twice. */
const MIN_ATTEMPTS = 3;

export const loop = defineDetector({
  id: "loop",
  severity: "medium",
  summary: "A sequence of calls that goes round with nothing changing",
  rule: "A sequence of two or more calls, not all alike, stands `health.loopMinRepeats` times back to back within the last `health.loopWindow` calls, with the same results. A B and B A are one loop. Patient waiting is left alone, and so is a sequence of nothing but sleeps and moves.",
  advice: "Look at what the agent expected to change between the rounds: one step undoes or ignores another.",
  wrongWhen:
    "The agent checks several things in turn while it waits, or repeats two steps once on purpose. Give the tools `kind: poll`, or raise `health.loopMinRepeats`.",
  reads: ["health.loopWindow", "health.loopMinRepeats"],
  lacks: lacksArgumentsOrOutput,
  stateScope: "toolHistory",
  state: (): State => ({ answered: { window: [] }, unanswered: { window: [] } }),
  on: onEachBeat(judge),
});

function judge(beat: Beat, track: Track, context: RunContext<unknown, State>): void {
  const { window } = track;
  const isKnown = holds(window, beat);
  if (isKnown && isInBatch(window, beat)) return;
  slide(window, beat, context.settings.health.loopWindow);
  if (isKnown) followCycle(beat, track, context);
  else track.cycle = undefined;
}

function followCycle(beat: Beat, track: Track, { settings, report }: RunContext<unknown, State>): void {
  const { window } = track;
  const ongoing = track.cycle && repeatsAfter(window, window.length - 1, track.cycle.period) ? track.cycle : undefined;
  if (ongoing) ongoing.length++;
  const cycle = ongoing ?? findCycle(window, settings.health);
  track.cycle = cycle;
  if (cycle === undefined) return;

  const rounds = Math.floor(cycle.length / cycle.period);
  const calls = window.slice(-cycle.period);
  const names = calls.map((call) => describeCall(call, 60));
  const shown = names.length > 3 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
  const sameResults = beat.hasResult && settings.facts.compareResults ? " with the same results" : "";
  const repeats = `the same ${cycle.period} calls ${rounds} times${sameResults}: ${shown}.`;
  const error = calls.findLast((call) => call.error)?.error;
  report({
    subject: cycle.subject,
    episode: cycle.firstStep,
    steps: (ongoing ? [beat] : window.slice(-cycle.length)).map((call) => call.step),
    count: rounds,
    description: `Went through ${repeats}`,
    evidence: { sequence: names.map((name) => name.slice(1, -1)), repeats: rounds, error },
    nudge: `You have gone through ${repeats}${error ? ` The error was: ${error}` : ""}\n${TRY_SOMETHING_ELSE}`,
  });
}

function holds(window: readonly Beat[], { token }: Beat): boolean {
  if (token !== undefined) for (const each of window) if (each.token === token) return true;
  return false;
}

function isInBatch(window: readonly Beat[], beat: Beat): boolean {
  return window.some((each) => each.attempt === beat.attempt && isSame(each, beat));
}

function isSame(one: Beat | undefined, other: Beat | undefined): boolean {
  return one?.token !== undefined && one.token === other?.token;
}

function repeatsAfter(window: readonly Beat[], index: number, period: number): boolean {
  const beat = window[index];
  return (
    index >= period &&
    isSame(beat, window[index - period]) &&
    (beat?.waiting !== "patient" || beat.isInterlude === true)
  );
}

/** The shortest sequence that the window ends in often enough. */
function findCycle(window: readonly Beat[], { loopMinRepeats }: HealthSettings): Cycle | undefined {
  for (let period = 2; period * loopMinRepeats <= window.length; period++) {
    let length = period;
    while (repeatsAfter(window, window.length - 1 - (length - period), period)) length++;
    if (length < period * loopMinRepeats) continue;
    const beats = window.slice(-length);
    if (beats.slice(-period).every((beat) => beat.isInterlude)) continue;
    const keys = new Set(beats.map((beat) => beat.key));
    if (keys.size < 2 || new Set(beats.map((beat) => beat.attempt)).size < MIN_ATTEMPTS) continue;
    return { period, length, firstStep: beats[0]?.step ?? 0, subject: hashJson([...keys].sort()) };
  }
  return undefined;
}
