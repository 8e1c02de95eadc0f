import { formatDuration } from "../events/duration.js";
import { formatTime } from "../events/time.js";
import { defineDetector } from "./detector.js";

export const missedRun = defineDetector({
  id: "missed_run",
  severity: "high",
  summary: "A scheduled agent has not run",
  rule: "At a clock tick, an agent with `expectEvery` has sent nothing for longer than that, also if it never ran, and is not paused. A heartbeat counts as a sign of life. `scan` judges it only at `--now`.",
  advice: "Check the agent's scheduler and its process, and that its events still reach Telltale.",
  wrongWhen: "The schedule has gaps, such as nights, or jitter. Set `expectEvery` to the longest normal gap.",
  reads: ["expectEvery"],
  lacks({ hasTimes, wasTicked }, { expectEvery }) {
    if (expectEvery === undefined || (hasTimes && wasTicked)) return undefined;
    return hasTimes ? "schedules are judged only with --now" : "events have no times";
  },
  acrossRuns: {
    on: {
      tick({ time }, { agent: { paused, lastActiveAt, hasRun }, settings: { expectEvery }, report }) {
        if (expectEvery === undefined || lastActiveAt === undefined || paused) return;
        const silentSeconds = (time - lastActiveAt) / 1000;
        if (silentSeconds <= expectEvery) return;
        const silence = formatDuration(silentSeconds);
        report({
          episode: lastActiveAt,
          count: Math.floor(silentSeconds / expectEvery),
          description: `The agent is expected every ${formatDuration(expectEvery)}, but ${hasRun ? `has not run for ${silence}` : `has never run in ${silence} of watching`}.`,
          evidence: {
            expectEverySeconds: expectEvery,
            silentSeconds: Math.round(silentSeconds),
            lastActiveAt: hasRun ? formatTime(lastActiveAt) : undefined,
          },
        });
      },
    },
    // A successful run is itself the proof that the agent runs again.
    stillHolds: () => false,
  },
});
