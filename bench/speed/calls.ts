import { DEFAULT_SETTINGS } from "../../src/core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../../src/core/detectors/built-in.js";
import { Engine } from "../../src/core/engine/engine.js";
import { compileRules } from "../../src/core/engine/rules.js";
import type { AnyEvent } from "../../src/core/events/event.js";
import { parseEvent } from "../../src/core/events/parse-event.js";
import { eventsOf, type Workload } from "../contenders.js";
import { openClaw } from "../openclaw.js";
import { timeWorkloads } from "../timing.js";
import { readTurnsApart } from "../turns-apart.js";
import type { Benchmark } from "./measure.js";

const FIRST_TIME = Date.UTC(2026, 0, 1);

/** The engine gets no event that has not been through this. */
function validated(given: AnyEvent): AnyEvent {
  const { event, problem } = parseEvent(given);
  if (event === undefined) throw new Error(`an event was refused, so it would not be timed: ${problem}`);
  return event;
}

/** The facts, every default detector of both levels, the guard's verdict, the gauges and the scorecard. */
const throughEngine: Workload = (turns) => {
  const events = eventsOf(turns).map((event, index) => validated({ time: FIRST_TIME + index, ...event }));
  const rules = compileRules(DEFAULT_SETTINGS, BUILT_IN_DETECTORS);
  return () => {
    const engine = new Engine("default", rules);
    for (const event of events) engine.record(event);
  };
};

export const calls: Benchmark = {
  name: "calls",
  async measure(setting) {
    const folder = setting.corpus();
    const [peer] = await openClaw(setting.root);
    if (peer?.workload === undefined) throw new Error("OpenClaw's detector has no workload to time");
    const baseline = peer.workload;
    const micros = timeWorkloads([baseline, throughEngine], await readTurnsApart(folder));
    return [
      {
        what: "A call and its result through the engine, with all default detectors",
        measured: { value: micros.get(throughEngine) ?? Number.NaN, unit: "µs" },
        baseline: { what: "OpenClaw's loop detector", value: micros.get(baseline) ?? Number.NaN, unit: "µs" },
        target: 0.5,
      },
    ];
  },
};
