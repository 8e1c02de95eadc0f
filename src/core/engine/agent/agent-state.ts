import type { Finding, FindingStats } from "../../events/finding.js";
import { emptyStats } from "../finding-stats.js";
import { createIncidentsState, type IncidentsState } from "../incidents/incident-state.js";
import type { Rules } from "../rules.js";
import type { DetectorStates } from "../runs/run-state.js";
import { type AnomalyState, createAnomalyState } from "./anomalies.js";
import { type Counters, createCounters } from "./counters.js";
import { createGauges, type GaugeState } from "./gauges.js";
import { createScoreState, type ScoreState } from "./score-signals.js";
import type { HealthBand } from "./scorecard.js";

export interface AgentState {
  /** `holders` are those who asked for the pause by name. */
  pause?: { since?: number; reason: string; holders?: string[] };
  /** Unix milliseconds of its last event or resume, or else of the start of the watch. */
  lastActiveAt?: number;
  hasRun: boolean;
  band: HealthBand;
  /** Its scores alone would make it healthy. */
  isDegradedByIncident?: boolean;
  /** A silence has held back the message of its status. */
  isStatusUntold?: boolean;
  needsReview: boolean;
  anomalies: AnomalyState;
  incidents: IncidentsState;
  /** By run: the alarm whose pause waits for that run to end, and since when. */
  pendingActions: Map<string, { anomaly: Finding; since?: number }>;
  /** Recent findings that belong to no run. */
  findings: Finding[];
  stats: FindingStats;
  counters: Counters;
  scores: ScoreState;
  gauges: GaugeState;
  detectors: DetectorStates;
  /** The `stateVersion` of the detectors whose version is not 1. */
  stateVersions: Map<string, number>;
}

/** An agent, as the parts of its fold see it. */
export interface Agent {
  readonly agent: string;
  readonly rules: Rules;
  readonly state: AgentState;
}

export function createAgentState(): AgentState {
  return {
    hasRun: false,
    band: "healthy",
    needsReview: false,
    anomalies: createAnomalyState(),
    incidents: createIncidentsState(),
    pendingActions: new Map(),
    findings: [],
    stats: emptyStats(),
    counters: createCounters(),
    scores: createScoreState(),
    gauges: createGauges(),
    detectors: new Map(),
    stateVersions: new Map(),
  };
}
