import type { HealthSettings } from "../config/settings.js";
import { hashJson } from "../events/hash.js";
import { slide } from "../facts/bounded.js";
import { describeCall } from "../facts/call.js";
import { type ComparedCall, onEachCall, TRY_SOMETHING_ELSE } from "./call-sequence.js";
import { FAILING } from "./cause.js";
import { lacksArgumentsOrOutput } from "./coverage.js";
import { defineDetector, type RunContext } from "./detector.js";

interface Cycle {
  period: number;
  /** How many calls have followed the cycle so far. */
  length: number;
  firstStep: number;
  subject: string;
}

interface Track {
  window: ComparedCall[];
  cycle?: Cycle;
}

interface State {
  answered: Track;
  unanswered: Track;
}

/** A batch sent twice is only one repeat, like a call made twice, so a loop must span three attempts. */
const MIN_ATTEMPTS = 3;

export const loop = defineDetector({
  id: "loop",
  severity: "medium",
  group: FAILING,
  summary: "A sequence of calls that goes round with nothing changing",
  rule: "A sequence of two or more calls, not all alike, stands `health.loopMinRepeats` times back to back within the last `health.loopWindow` calls, with the same results. A B and B A are one loop. Patient waiting is left alone, and so is a sequence of nothing but sleeps and moves.",
  advice: "Look at what the agent expected to change between the rounds: one step undoes or ignores another.",
  wrongWhen:
    "The agent checks several things in turn while it waits, or repeats two steps once on purpose. Give the tools `kind: poll`, or raise `health.loopMinRepeats`.",
  reads: ["health.loopWindow", "health.loopMinRepeats"],
  lacks: lacksArgumentsOrOutput,
  stateScope: "toolHistory",
  state: (): State => ({ answered: { window: [] }, unanswered: { window: [] } }),
  on: onEachCall(judge),
});

function judge(call: ComparedCall, track: Track, context: RunContext<unknown, State>): void {
  const { window } = track;
  const isKnown = window.some((each) => isSame(each, call));
  if (isKnown && isInBatch(window, call)) return;
  // A report names only calls that repeat, so the others need not keep their arguments.
  slide(window, isKnown ? call : { ...call, argsPreview: "" }, context.settings.health.loopWindow);
  if (isKnown) followCycle(call, track, context);
  else track.cycle = undefined;
}

function followCycle(call: ComparedCall, track: Track, { settings, report }: RunContext<unknown, State>): void {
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
  const sameResults = call.hasResult && settings.facts.compareResults ? " with the same results" : "";
  const repeats = `the same ${cycle.period} calls ${rounds} times${sameResults}: ${shown}.`;
  const failed = calls.findLast((call) => call.error);
  const error = failed?.error;
  const tools = [...new Set(calls.map(({ tool }) => tool))].sort().join(", ");
  report({
    subject: cycle.subject,
    cause: { tool: failed?.tool ?? tools, error: failed?.pattern },
    episode: cycle.firstStep,
    steps: (ongoing ? [call] : window.slice(-cycle.length)).map((call) => call.step),
    count: rounds,
    description: `Went through ${repeats}`,
    evidence: { sequence: names.map((name) => name.slice(1, -1)), repeats: rounds, error },
    nudge: `You have gone through ${repeats}${error ? ` The error was: ${error}` : ""}\n${TRY_SOMETHING_ELSE}`,
  });
}

function isInBatch(window: readonly ComparedCall[], call: ComparedCall): boolean {
  return window.some((each) => each.attempt === call.attempt && isSame(each, call));
}

function isSame(one: ComparedCall | undefined, other: ComparedCall | undefined): boolean {
  return one?.token !== undefined && one.token === other?.token;
}

function repeatsAfter(window: readonly ComparedCall[], index: number, period: number): boolean {
  const call = window[index];
  return (
    index >= period &&
    isSame(call, window[index - period]) &&
    (call?.waiting !== "patient" || call.isInterlude === true)
  );
}

/** Finds the shortest sequence that repeats often enough at the end of the window. */
function findCycle(window: readonly ComparedCall[], { loopMinRepeats }: HealthSettings): Cycle | undefined {
  for (let period = 2; period * loopMinRepeats <= window.length; period++) {
    let length = period;
    while (repeatsAfter(window, window.length - 1 - (length - period), period)) length++;
    if (length < period * loopMinRepeats) continue;
    const calls = window.slice(-length);
    if (calls.slice(-period).every((call) => call.isInterlude)) continue;
    const keys = new Set(calls.map((call) => call.key));
    if (keys.size < 2 || new Set(calls.map((call) => call.attempt)).size < MIN_ATTEMPTS) continue;
    return { period, length, firstStep: calls[0]?.step ?? 0, subject: hashJson([...keys].sort()) };
  }
  return undefined;
}
