import { raiseSpend, type Spend } from "../detectors/budget-exceeded.js";
import type { Signal } from "../detectors/signal.js";
import { excerpt } from "../events/excerpt.js";
import type { Finding } from "../events/finding.js";
import { type Occasion, pause, resume, type Timing } from "./agent/actions.js";
import type { SignalSource } from "./agent/agent-detectors.js";
import { createAnomalyState } from "./agent/anomalies.js";
import { createCounters } from "./agent/counters.js";
import { createGauges, forgetOldBursts } from "./agent/gauges.js";
import { createScoreState } from "./agent/score-signals.js";
import { forgiveOutage, stallSeconds } from "./clock.js";
import { absorb, type Effects, noEffects, type RunEffects } from "./effects.js";
import type { Levels } from "./fold-event.js";
import type { Attribution, IncidentAct } from "./incidents/incident.js";
import { createIncidentsState } from "./incidents/incident-state.js";
import type { Silence } from "./incidents/silences.js";
import type { Rules } from "./rules.js";
import { deadRuns } from "./runs/open-run-limit.js";
import type { RecalledRun } from "./runs/run-state.js";
import { shrinkValues } from "./runs/value-tracing.js";

/** An input that is no event. Times are Unix milliseconds. */
export type Command =
  /** `watch` starts the wait for the agent's first run. `clear` empties the list of anomalies. */
  | { command: "watch" | "clear"; time: number }
  /** With `runOnly` it judges the open runs alone, those of a trace too. */
  | { command: "tick"; time: number; runOnly?: boolean }
  /** A pause lasts until all who asked for it have resumed. A resume by nobody in particular ends it for all. */
  | { command: "pause"; time: number; reason: string; by?: string }
  | { command: "resume"; time: number; by?: string }
  /** These change nothing if the incident is unknown, or past that state. */
  | ({ command: IncidentAct; time: number; incident: string } & Attribution)
  /** It replaces a silence with the same id, so one that has ended lifts that. */
  | { command: "silence"; time: number; silence: Silence }
  /** With a time, the status is judged again at once. */
  | { command: "configure"; time?: number; rules: Rules }
  /** Nobody was listening in this time, so it counts as no silence of the agent's. */
  | { command: "outage"; from: number; to: number }
  /** The agent has spent at least this much on that day, counting the runs that other engines have judged. */
  | { command: "spent"; time: number; spend: Spend }
  /** Gives up the runs that a trace has left open, and those that are named. */
  | { command: "endOfTrace"; runOnly?: boolean; runs?: readonly string[] }
  /** Tells the agent level what a run of a trace has sent and found, which was recorded with `runOnly`. */
  | {
      command: "signals";
      signals: readonly Signal[];
      found?: readonly Finding[];
      run?: SignalSource;
      time?: number;
      isTick?: boolean;
    }
  /** Reminds the engine of runs that it has forgotten, so that their further events are not taken for new runs. */
  | { command: "recall"; runs: readonly RecalledRun[] }
  /** Forgets all but the latest ended runs, and with `metrics` also what no verdict depends on. */
  | { command: "forget"; time: number; endedRuns: number; metrics?: boolean }
  /** Starts the agent's health afresh. Its runs and a pause stay. */
  | { command: "resetHealth"; time: number };

/** What a command did. `runs` are those that it judged or gave up, each with its own share of the effects. */
export type Applied = Effects & { runs: readonly RunEffects[] };

export function applyCommand(levels: Levels, input: Command): Applied {
  const { health, runs } = levels;
  const applied: Applied = { ...noEffects(), runs: [] };
  switch (input.command) {
    case "watch":
      health.watchFrom(input.time);
      break;
    case "clear":
      health.state.anomalies.list = [];
      health.state.needsReview = false;
      break;
    case "tick":
      if (input.runOnly) applied.runs = runs.tick(input.time, true);
      else tick(levels, input.time, applied);
      break;
    case "pause":
      pause(health, excerpt(input.reason, 500), input.time, applied, input.by);
      break;
    case "resume":
      resume(health, input.time, applied, input.by);
      break;
    case "acknowledge":
      health.incidents.acknowledge(input.incident, attributionOf(input), input.time, applied);
      break;
    case "resolve":
    case "falseAlarm": {
      const how = input.command === "resolve" ? "person" : "falseAlarm";
      health.incidents.resolve(input.incident, { how, ...attributionOf(input) }, input.time, applied);
      health.review(input.time, applied);
      break;
    }
    case "silence":
      health.incidents.silence(input.silence, input.time);
      health.review(input.time, applied);
      break;
    case "configure":
      runs.rules = health.rules = input.rules;
      if (input.time !== undefined) health.review(input.time, applied);
      break;
    case "outage":
      forgiveOutage(levels, input.from, input.to);
      break;
    case "spent":
      raiseSpend(health.state.detectors, input.time, input.spend);
      break;
    case "endOfTrace":
      applied.runs = runs.abandon((run) => run.isPast || input.runs?.includes(run.id) === true);
      for (const { run, effects } of input.runOnly ? [] : applied.runs)
        health.fold(effects, run, at(run.lastSeenAt, "never"));
      absorb(
        applied,
        applied.runs.map(({ effects }) => effects),
      );
      break;
    case "signals":
      Object.assign(applied, { signals: [...input.signals], created: [...(input.found ?? [])] });
      if (!input.isTick) health.noteActivity(input.time);
      health.fold(applied, input.run, at(input.time, "never"));
      break;
    case "recall":
      for (const run of input.runs) runs.recall(run);
      break;
    case "forget":
      runs.forgetEnded(input.endedRuns);
      forgetOldBursts(health.state.gauges, input.time, runs.rules.settings.metrics);
      if (!input.metrics) break;
      shrinkValues(runs.state);
      Object.assign(health.state, { gauges: createGauges(), scores: createScoreState(), counters: createCounters() });
      Object.assign(health.state, { anomalies: createAnomalyState(), incidents: createIncidentsState() });
      break;
    case "resetHealth":
      health.reset(input.time, applied);
      break;
  }
  return applied;
}

function at(time: number | undefined, timing: Timing): Occasion {
  return { time, now: time, timing };
}

function attributionOf({ by, note }: Attribution): Attribution {
  return { ...(by && { by: excerpt(by, 100) }), ...(note && { note: excerpt(note, 500) }) };
}

function tick({ runs, health }: Levels, time: number, applied: Applied): void {
  health.watchFrom(time);
  const ticked = runs.tick(time, false);
  for (const { run, effects } of ticked) health.fold(effects, run, at(time, "now"));
  const silent = deadRuns(runs.state, time, stallSeconds(runs.rules) * 1000);
  const dead = runs.abandon((run) => silent.has(run));
  for (const { run, effects } of dead) {
    // To pause the agent now would punish it for what happened long ago.
    health.state.pendingActions.delete(run.id);
    health.fold(effects, run, at(time, "atRunEnd"));
  }
  const own = noEffects();
  own.signals.push({ kind: "tick", time });
  health.fold(own, undefined, at(time, "now"));
  applied.runs = [...ticked, ...dead];
  absorb(applied, [...applied.runs.map(({ effects }) => effects), own]);
}
