import type { AnyEvent } from "../events/event.js";
import { excerpt } from "../events/excerpt.js";
import type { Verdict } from "../events/finding.js";
import { dropRawOutput } from "../facts/call-history.js";
import { replyFacts } from "../facts/text/text-facts.js";
import { AgentFold } from "./agent/agent-fold.js";
import { countCall, countEvent } from "./agent/counters.js";
import { absorb, type Effects, noEffects, send } from "./effects.js";
import type { Rules } from "./rules.js";
import { type RunStep, RunTracker } from "./runs/run-tracker.js";
import { type EngineState, type Snapshot, takeSnapshot } from "./snapshot.js";

/** What an event did, with the guard's answer. */
export type Outcome = RunStep & { verdict: Verdict };

/** An input that is no event. Times are Unix milliseconds. */
export type Command =
  | { command: "watch" | "tick" | "resume" | "clear"; time: number }
  | { command: "pause"; time: number; reason: string }
  | { command: "configure"; time: number; rules: Rules }
  /** A reply that feeds the reply streak and nothing else. */
  | { command: "reply"; time: number; reply: string };

/**
 * The whole engine for one agent. It is a deterministic fold with no I/O, no clock and no randomness:
 * the same inputs give the same findings, verdicts and notices.
 */
export class Engine {
  readonly runs: RunTracker;
  readonly health: AgentFold;

  constructor(
    readonly agent: string,
    rules: Rules,
    state?: EngineState,
  ) {
    this.runs = new RunTracker(agent, rules, state?.runs);
    this.health = new AgentFold(agent, rules, state?.agent);
  }

  record(event: AnyEvent): Outcome {
    const { health } = this;
    const { time } = event;
    const step = this.runs.fold(event);
    if (step.fate !== "duplicate") health.noteActivity(time);
    if (step.abandoned) health.fold(step.abandoned.effects, step.abandoned.run, time, "atRunEnd");
    health.fold(step.effects, step.run, time, "atRunEnd");
    if (step.abandoned) absorb(step.effects, step.abandoned.effects);
    const { pause, counters } = health.state;
    if (step.finished) countCall(counters, step.finished, time, health.rules.settings.metrics.maxTools);
    else if (step.run && !step.call) countEvent(counters, event, step.run.summary);
    step.verdict = this.runs.verdict(step, pause && `The agent is paused (${pause.reason}).`);
    return step as Outcome;
  }

  apply(input: Command): Effects {
    const { health, runs } = this;
    const effects = noEffects();
    switch (input.command) {
      case "watch":
        health.watchFrom(input.time);
        break;
      case "tick":
        this.tick(input.time, effects);
        break;
      case "pause":
        health.pause(excerpt(input.reason, 500), input.time, effects);
        break;
      case "resume":
        health.resume(input.time, effects);
        break;
      case "clear":
        health.clearAnomalies();
        break;
      case "configure":
        runs.rules = health.rules = input.rules;
        health.review(input.time, effects);
        break;
      case "reply":
        this.foldReply(input.reply, input.time, effects);
        break;
    }
    return effects;
  }

  snapshot(): Snapshot {
    const { state, rules } = this.runs;
    for (const run of state.open.values()) dropRawOutput(run.history, rules.settings.facts);
    return takeSnapshot(this.agent, { runs: state, agent: this.health.state });
  }

  private tick(time: number, effects: Effects): void {
    const { health } = this;
    health.watchFrom(time);
    for (const ticked of this.runs.tick(time)) {
      health.fold(ticked.effects, ticked.run, time, "now");
      absorb(effects, ticked.effects);
    }
    const own = noEffects();
    send(own, { kind: "tick", time });
    health.fold(own, undefined, time, "now");
    absorb(effects, own);
  }

  private foldReply(reply: string, time: number, effects: Effects): void {
    const { health, runs } = this;
    const { length = 0, silent = false, says } = replyFacts({ reply }, health.rules.settings.health);
    // Each such reply stands for a run of its own, so that each can make a finding.
    const id = runs.freshRunId();
    send(effects, { kind: "reply", step: 1, time, length, silent, hasContent: says === undefined });
    health.fold(effects, { id, findings: [] }, time, "now");
    const listeners = health.rules.agentListeners.reply ?? [];
    health.recover(id, time, effects, (type) => listeners.some(({ active }) => active.detector.id === type));
  }
}
