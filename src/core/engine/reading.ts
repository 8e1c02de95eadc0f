import type { Finding } from "../events/finding.js";
import type { Counters } from "./agent/counters.js";
import type { ProgressGauges } from "./agent/gauges.js";
import type { Scorecard } from "./agent/scorecard.js";
import type { Engine } from "./engine.js";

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

/** It shares nothing with the engine, which goes on changing. */
export function readAgent({ agent, health, runs }: Engine, now: number): AgentReading {
  const { pause, gauges, counters, anomalies } = health.state;
  return {
    agent,
    state: pause ? "suspended" : "running",
    pauseReason: pause?.reason,
    scorecard: health.scorecard(now),
    progress: health.gauges(now),
    lastGreenAt: gauges.lastGreenAt,
    counters: copyOf(counters),
    openRuns: runs.state.open.size,
    listedAnomalies: anomalies.list.length,
    openAnomalies: [...anomalies.open.values()].map(({ finding }) => structuredClone(finding)),
  };
}

/** By hand, since a server reads an agent for every batch, and `structuredClone` takes ten times as long. */
function copyOf({ runs, inputTokens, outputTokens, costUsd, findings, tools }: Counters): Counters {
  return {
    runs: { ...runs },
    inputTokens,
    outputTokens,
    costUsd,
    findings: findings.map((counter) => ({ ...counter })),
    tools: tools.map((counters) => ({ ...counters, durations: [...counters.durations] })),
  };
}
