import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { HealthMonitor } from "../../src/index.js";
import { builtRelease, MAX_RATIO_TO_RELEASE, RELEASE } from "../release.js";
import { readSessions, type Session } from "../sessions.js";
import { type Benchmark, cpuMicros, inTurn, median } from "./measure.js";

type Library = { HealthMonitor: typeof HealthMonitor };

/** V8 is still compiling during the first rounds, and its threads count in the CPU time. */
const WARM_UP_ROUNDS = 4;
const ROUNDS = 9;

export const guardedCall: Benchmark = {
  name: "guarded-call",
  async measure(setting) {
    const sessions = await readSessions(setting.sessions());
    const calls = sessions.flat().filter(({ type }) => type === "tool_call").length;
    const libraries = { current: await libraryIn(setting.root), release: await libraryIn(builtRelease(setting.root)) };
    const texts = sessions.map((session) => JSON.stringify(session));
    const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, (_, round) => {
      const micros = { current: 0, release: 0 };
      for (const [index, text] of texts.entries()) {
        for (const build of inTurn(["current", "release"] as const, round + index)) {
          // Each build gets a fresh copy, or the second would find the events in the processor's cache.
          micros[build] += timeSession(libraries[build], JSON.parse(text)) / calls;
        }
      }
      return micros;
    }).slice(WARM_UP_ROUNDS);
    const baseline = median(rounds.map(({ release }) => release));
    return [
      {
        what: "A guarded call of the sessions",
        measured: { value: baseline * median(rounds.map(({ current, release }) => current / release)), unit: "µs" },
        baseline: { what: `commit ${RELEASE}`, value: baseline, unit: "µs" },
        target: MAX_RATIO_TO_RELEASE,
      },
    ];
  },
};

function libraryIn(folder: string): Promise<Library> {
  return import(pathToFileURL(join(folder, "dist", "index.js")).href);
}

function timeSession({ HealthMonitor }: Library, session: Session): number {
  const monitor = new HealthMonitor({ logger: null, autoTick: false });
  return cpuMicros(() => {
    for (const event of session) {
      const { problem } = monitor.record(event);
      if (problem) throw new Error(`an event was refused, so it would not be timed: ${problem}`);
    }
  });
}
