import type { AnyEvent } from "../src/core/events/event.js";
import { isAlarm, VERDICT_RANK } from "../src/core/events/finding.js";
import { HealthMonitor } from "../src/index.js";
import { type CorpusTrace, isCall, type Turn, turnsOf } from "./corpus.js";

export interface Flags {
  any: boolean;
  /** It took the trace for a repeating one. For all but Telltale, that is the only thing it looks for. */
  repeating: boolean;
  /** It refused a call or ended a run. */
  halted: boolean;
}

/** Converts the turns to a contender's input, and gives the work that is timed. */
export type Workload = (turns: readonly Turn[]) => () => unknown;

export interface Contender {
  name: string;
  judge(trace: CorpusTrace): Flags;
  workload?: Workload;
}

const REPETITION = ["stuck", "loop", "no_progress", "repeated_failure"];

export function telltale(name: string, preset: "default" | "classic"): Contender {
  return {
    name,
    judge({ judged }) {
      const alarms = judged[preset].findings.filter(isAlarm);
      return {
        any: alarms.length > 0,
        repeating: alarms.some(({ type }) => REPETITION.includes(type)),
        halted: judged[preset].runs.some(({ verdict }) => VERDICT_RANK[verdict] >= VERDICT_RANK.block),
      };
    },
    workload: throughMonitor(preset),
  };
}

/** What a caller of the library pays: the engine, and around it validation, a copy of each event and the run's log. */
function throughMonitor(preset: "default" | "classic"): Workload {
  return (turns) => {
    const events = eventsOf(turns);
    return () => {
      const monitor = new HealthMonitor({ preset, logger: null, autoTick: false });
      for (const event of events) {
        const { problem } = monitor.record(event);
        if (problem) throw new Error(`an event was refused, so it would not be timed: ${problem}`);
      }
    };
  };
}

/** Each turn as a run of its own. */
export function eventsOf(turns: readonly Turn[]): AnyEvent[] {
  return turns.flatMap((turn, index) =>
    [{ type: "run_start" }, ...turn.map(({ event }) => event), { type: "run_end" }].map((event) => {
      const { id, agent, ...own }: AnyEvent = event;
      // Read anew, as from a sender, so that no trace's reader decides how V8 lays out the objects.
      return JSON.parse(JSON.stringify({ ...own, run: `turn-${index}` }));
    }),
  );
}

export function stepLimit(limit: number): Contender {
  return {
    name: `A limit of ${limit} calls`,
    judge(trace) {
      const isOver = turnsOf(trace).some((turn) => turn.filter(isCall).length > limit);
      return { any: isOver, repeating: isOver, halted: isOver };
    },
  };
}

/** What any program pays merely to receive the calls and results. The ratio to it travels between machines. */
export const parseBaseline: Workload = (turns) => {
  const lines = turns.flat().map(({ event }) => JSON.stringify(event));
  return () => lines.reduce((count, line) => count + (JSON.parse(line) ? 1 : 0), 0);
};
