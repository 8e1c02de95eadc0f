import type { Finding } from "../events/finding.js";
import type { Counters } from "./counters.js";
import type { Engine } from "./engine.js";
import type { ProgressGauges } from "./gauges.js";
import type { Scorecard } from "./scorecard.js";

/** How an agent stands, as plain JSON: all that a list, an alert or a metric needs. */
export interface AgentReading {
  agent: string;
  state: "running" | "suspended";
  pauseReason?: string;
  scorecard: Scorecard;
  progress: ProgressGauges;
  /** Unix milliseconds, so that the time since can be current whenever it is read. */
  lastGreenAt?: number;
  counters: Counters;
  openRuns: number;
  /** Anomalies since the list was last cleared. */
  listedAnomalies: number;
  openAnomalies: Finding[];
}

export function readAgent({ agent, health, runs }: Engine, now: number): AgentReading {
  const { pause, gauges, counters, anomalies } = health.state;
  return structuredClone({
    agent,
    state: pause ? "suspended" : "running",
    pauseReason: pause?.reason,
    scorecard: health.scorecard(now),
    progress: health.gauges(now),
    lastGreenAt: gauges.lastGreenAt,
    counters,
    openRuns: runs.state.open.size,
    listedAnomalies: anomalies.list.length,
    openAnomalies: [...anomalies.open.values()].map(({ finding }) => finding),
  });
}
