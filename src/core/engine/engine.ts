import type { AnyEvent } from "../events/event.js";
import { dropRawOutput } from "../facts/call-history.js";
import { AgentFold } from "./agent/agent-fold.js";
import type { Arrival, EventIds, Outcome } from "./arrival.js";
import { type Applied, applyCommand, type Command } from "./commands.js";
import { noteAnswer, recentIds, repeatOf } from "./event-ids.js";
import { foldEvent, type Levels } from "./fold-event.js";
import { type FamilyLog, type Replayed, replayFamily } from "./replay.js";
import type { Rules } from "./rules.js";
import type { Objection } from "./runs/run-fold.js";
import { stamped } from "./runs/run-times.js";
import { RunTracker } from "./runs/run-tracker.js";
import { dropOutdatedStates } from "./state/detector-versions.js";
import { loadState, type SavedState, saveState } from "./state/saved-state.js";
import { EngineView } from "./view.js";

const MAX_EVENT_IDS = 10_000;

/**
 * The whole engine for one agent, and the only way into it. It is a deterministic fold with no I/O, clock or
 * randomness: the same inputs give the same findings, verdicts and notices.
 */
export class Engine {
  readonly view: EngineView;
  readonly #levels: Levels;
  readonly #ids: EventIds;
  /** The texts of the restored state. They are masked already, so the next `save` can pass over them. */
  readonly #masked = new Set<string>();

  /** It takes `saved` over, and goes on changing it. Runs that come without an id are numbered after `lastRunNumber`. */
  constructor(
    readonly agent: string,
    rules: Rules,
    { saved, lastRunNumber }: { saved?: SavedState; lastRunNumber?: number } = {},
  ) {
    const state = saved && loadState(saved, rules, this.#masked);
    const runs = new RunTracker(agent, rules, state?.runs);
    this.#levels = { runs, health: new AgentFold(agent, rules, state?.agent) };
    this.#ids = recentIds(runs.state.recentEventIds, MAX_EVENT_IDS);
    this.view = new EngineView(this.#levels);
    runs.state.unnamedRuns = lastRunNumber ?? runs.state.unnamedRuns;
    dropOutdatedStates(this.#levels);
  }

  get rules(): Rules {
    return this.#levels.runs.rules;
  }

  /** Judges a parsed event after those that came before it. */
  record(event: AnyEvent, arrival: Arrival = {}): Outcome {
    const { ids = this.#ids } = arrival;
    const repeat = repeatOf(event, ids);
    if (repeat) return repeat;
    const outcome = foldEvent(this.#levels, event, arrival);
    noteAnswer(outcome, ids);
    return outcome;
  }

  /**
   * Judges events that are out of order, or whose run the engine has given up, together with all that their family of
   * runs has had. Each must name its run. The engine keeps no events, so the caller brings the log.
   */
  replay(log: FamilyLog, events: readonly AnyEvent[], arrival: Arrival = {}): Replayed {
    const { ids = this.#ids, now } = arrival;
    const named = new Set<string | undefined>();
    const fresh = new Map<AnyEvent, AnyEvent>();
    for (const event of events) {
      if (repeatOf(event, ids) || named.has(event.id)) continue;
      if (event.id !== undefined) named.add(event.id);
      fresh.set(event, { ...stamped(event, now) });
    }
    const replayed = replayFamily(this.#levels, log, [...fresh.values()], arrival);
    for (const outcome of replayed.outcomes) noteAnswer(outcome, ids);
    const judged = new Map([...fresh.keys()].map((event, index) => [event, replayed.outcomes[index]]));
    return { ...replayed, outcomes: events.map((event) => judged.get(event) ?? this.record(event, arrival)) };
  }

  /** Why the guard would send this reply back, if an open run ended with it. It changes nothing. */
  review(run: string, reply: string): Objection | undefined {
    return this.#levels.runs.review({ type: "run_end", run, reply });
  }

  /** Whether an event with its id has been recorded. */
  hasSeen(event: AnyEvent, ids: EventIds = this.#ids): boolean {
    return repeatOf(event, ids) !== undefined;
  }

  apply(command: Command): Applied {
    const applied = applyCommand(this.#levels, command);
    if (command.command === "configure") dropOutdatedStates(this.#levels);
    return applied;
  }

  /** The result shares data with the engine, so write it out before the next input. */
  save(): SavedState {
    const { runs, health } = this.#levels;
    for (const run of runs.state.open.values()) dropRawOutput(run.history, runs.rules.settings.facts);
    const saved = saveState(this.agent, { runs: runs.state, agent: health.state }, this.#masked);
    this.#masked.clear();
    return saved;
  }
}
