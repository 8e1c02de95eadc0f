import type { Settings } from "../../core/config/settings.js";
import type { Spend } from "../../core/detectors/budget-exceeded.js";
import { Engine } from "../../core/engine/engine.js";
import type { Rules } from "../../core/engine/rules.js";
import type { Objection } from "../../core/engine/runs/run-fold.js";
import { sealEvent } from "../../core/engine/seal.js";
import type { SavedState } from "../../core/engine/state/saved-state.js";
import type { AnyEvent } from "../../core/events/event.js";
import { parseEvent } from "../../core/events/parse-event.js";
import { messageOf } from "../../core/events/printable.js";
import { waitingEvent } from "../client/lean-event.js";
import type { WaitingEvent } from "../client/overflow.js";
import { statedMode } from "../client/stated-mode.js";
import type { Instruction } from "./dialect.js";

export interface SessionContext {
  agent: string;
  session: string;
  rules: Rules;
  time: number;
  /** Whether events are sealed for a server. */
  isForwarded: boolean;
  /** Why the server has paused the agent. */
  pause?: string;
}

/** A subagent may work on in the background after its parent and a few siblings have ended. */
const KEPT_ENDED_RUNS = 3;

/** It need only be unique, and `Math.random` is seeded anew in each process. */
export function randomId(): string {
  return Math.floor(Math.random() * 2 ** 48)
    .toString(16)
    .padStart(12, "0");
}

/** Without a cost budget or prices of the project's own, estimates are left to the server. */
function needsCosts({ budget, prices }: Settings): boolean {
  return (budget.maxCostPerRun ?? budget.maxCostPerDay) !== undefined || Object.keys(prices).length > 0;
}

/** A session's engine for the moment that one hook process lives. */
export class SessionEngine {
  readonly sealed: WaitingEvent[] = [];
  /** What the recorded events have added to the day's spend. */
  readonly spent: Spend = { ToolCalls: 0, Tokens: 0, Cost: 0 };
  readonly faults: string[] = [];
  readonly time: number;
  private readonly engine: Engine;

  constructor(
    private readonly context: SessionContext,
    saved: SavedState | undefined,
  ) {
    const { agent, rules, time, pause } = context;
    this.time = time;
    this.engine = new Engine(agent, rules, { saved });
    this.engine.apply(pause === undefined ? { command: "resume", time } : { command: "pause", time, reason: pause });
  }

  /** Gives the verdict, unless that is `allow`. `canStop` is false where a stop would reach nobody. */
  record({ run }: { run: string }, fields: AnyEvent, canStop = true): Instruction | undefined {
    const { agent, rules, isForwarded, time: now } = this.context;
    const canGive = canStop && fields.type !== "run_end" ? "stop" : "block";
    const outcome = this.engine.record(this.eventOf(run, fields), {
      now,
      canGive,
      skipsEstimate: !needsCosts(rules.settings),
    });
    for (const { detector, error } of outcome.effects.faults) {
      this.faults.push(`the detector ${detector} failed: ${messageOf(error)}`);
    }
    if (outcome.effects.warning) this.faults.push(outcome.effects.warning);
    // The engine is not shown the id: it would keep thousands, and every call would have to read them.
    const id = `${run}-${randomId()}`;
    if (isForwarded) {
      const sealed = {
        ...sealEvent(outcome, rules.settings),
        ...statedMode(rules.settings),
        verdict: outcome.given,
        agent,
        id,
      };
      this.sealed.push(waitingEvent(sealed, outcome, rules.settings));
    }
    for (const signal of outcome.effects.signals) {
      if (signal.kind === "callStarted") this.spent.ToolCalls++;
      if (signal.kind !== "usage") continue;
      this.spent.Tokens += signal.tokens;
      this.spent.Cost += signal.costUsd;
    }
    const { action, message = "" } = outcome.verdict;
    return action === "allow" ? undefined : { action, message };
  }

  /** Tells the engine what all sessions of the agent have spent today. */
  noteSpend(spend: Spend): void {
    this.engine.apply({ command: "spent", time: this.time, spend });
  }

  /** Events recorded meanwhile make findings, but bring the run no closer to a stop. */
  observing(record: () => void): void {
    const { rules } = this.context;
    const settings: Settings = { ...rules.settings, guard: { ...rules.settings.guard, mode: "observe" } };
    this.engine.apply({ command: "configure", rules: { ...rules, settings } });
    record();
    this.engine.apply({ command: "configure", rules });
  }

  /** Why the guard would send this reply back. */
  review({ run }: { run: string }, reply: string): Objection | undefined {
    return this.engine.review(run, reply);
  }

  /** Each hook reads the whole state, so it keeps only what a verdict can depend on. A server works out the rest. */
  save(): SavedState {
    this.engine.apply({ command: "forget", time: this.time, endedRuns: KEPT_ENDED_RUNS, metrics: true });
    return this.engine.save();
  }

  private eventOf(run: string, fields: AnyEvent): AnyEvent {
    const { session, rules } = this.context;
    const { event, problem } = parseEvent({ ...fields, run, session }, rules.settings.limits);
    if (event === undefined) throw new TypeError(problem);
    return event;
  }
}
