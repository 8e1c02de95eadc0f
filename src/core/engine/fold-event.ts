import type { AnyEvent } from "../events/event.js";
import { statedVerdict, VERDICT_RANK } from "../events/finding.js";
import type { AgentFold } from "./agent/agent-fold.js";
import { countCall, countEvent } from "./agent/counters.js";
import { type Arrival, type Outcome, strongestToGive } from "./arrival.js";
import { absorb } from "./effects.js";
import { isTurn } from "./runs/run-state.js";
import type { RunStep, RunTracker } from "./runs/run-tracker.js";
import { pauseStop } from "./runs/verdicts.js";
import { copyToAncestors } from "./subagents.js";

/** The two levels of one agent's engine. */
export interface Levels {
  runs: RunTracker;
  health: AgentFold;
}

/** Folds an event into its run, then into its agent, and gives the verdict. */
export function foldEvent(levels: Levels, event: AnyEvent, arrival: Arrival): Outcome {
  const step = levels.runs.fold(event, arrival);
  countStep(levels, step, arrival);
  tellAgent(levels, step, arrival);
  tellAncestors(levels, step, arrival);
  return answer(levels, step, arrival);
}

/** Adds the step to the totals that only rise. */
export function countStep({ health }: Levels, { event, run, finished, fate }: RunStep, arrival: Arrival): void {
  if (arrival.runOnly || fate !== "folded" || run === undefined) return;
  const { counters } = health.state;
  if (finished) countCall(counters, finished, event.time, health.rules.settings.metrics.maxTools);
  else countEvent(counters, event, run.summary);
}

export function tellAgent({ health }: Levels, step: RunStep, { now, isPast, runOnly }: Arrival): void {
  // Feedback comes from a person or a grader, so it is no sign that the agent is alive.
  if (runOnly || (step.fate === "late" && step.event.type === "feedback")) return;
  const { time } = step.event;
  const { state } = health;
  const occasion = { time, now: now ?? time, timing: isPast ? "never" : "atRunEnd" } as const;
  const wasPaused = state.pause !== undefined;
  health.noteActivity(now ?? time);
  for (const { run, effects } of step.abandoned ?? []) health.fold(effects, run, occasion);
  health.fold(step.effects, step.run, occasion);
  if (step.abandoned)
    absorb(
      step.effects,
      step.abandoned.map(({ effects }) => effects),
    );
  // The sender's clock may be behind, which must not count as time that the agent was paused.
  if (state.pause && !wasPaused && now !== undefined) state.pause.since = now;
}

export function tellAncestors({ runs }: Levels, step: RunStep, { others }: Arrival): void {
  if (others === undefined || step.fate !== "folded" || step.run?.ancestors === undefined) return;
  const { copiedTo, stop } = copyToAncestors(runs.agent, step, runs.rules.settings, others);
  step.copiedTo = copiedTo;
  step.effects.stop ??= stop;
}

export function answer({ runs, health }: Levels, step: RunStep, arrival: Arrival): Outcome {
  const pause = arrival.isPast ? undefined : health.state.pause;
  const verdict = runs.verdict(step, pause && pauseStop(pause.reason));
  const strongest = isTurn(step.runId ?? "") ? "allow" : strongestToGive(arrival);
  const isHeard = step.fate !== "subagent" && VERDICT_RANK[verdict.action] <= VERDICT_RANK[strongest];
  const given = statedVerdict(step.event) ?? (isHeard ? verdict.action : "allow");
  if (step.run && VERDICT_RANK[given] > VERDICT_RANK[step.run.given]) step.run.given = given;
  return Object.assign(step, { verdict, given });
}
