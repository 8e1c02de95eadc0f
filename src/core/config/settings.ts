import type { ToolKind } from "../events/event.js";
import type { Severity } from "../events/finding.js";
import { DEFAULT_LIMITS, type Limits } from "../events/limits.js";
import {
  type AlertSettings,
  DEFAULT_ALERTS,
  DEFAULT_SERVER,
  type DestinationSettings,
  type ServerSettings,
} from "./server-settings.js";

/** `90s`, `10m`, `1h30m`, or a number of seconds. */
export type Duration = string | number;

export type AnomalyAction = "log" | "pause" | "escalate";

export interface HealthSettings<Time = number> {
  /** When off, no detector runs. */
  enabled: boolean;
  /** How many identical calls in a row raise `stuck`. */
  stuckThreshold: number;
  /** How many of the latest calls `loop` searches for a cycle. */
  loopWindow: number;
  /** How many rounds of one sequence of calls raise `loop`. */
  loopMinRepeats: number;
  /** How many empty replies in a row raise `empty_response`. */
  emptyThreshold: number;
  /** A reply with more characters than this never counts as empty. */
  emptyMaxChars: number;
  /** These replies mean "nothing to report", and never count as empty. */
  silentReplies: string[];
  /** How many of the latest runs `high_error_rate` judges. */
  errorWindow: number;
  /** When this share of the latest runs has failed, `high_error_rate` is raised. */
  errorRateThreshold: number;
  /** What Telltale does after `stuck`, `loop`, `empty_response` or `high_error_rate`. */
  onAnomaly: AnomalyAction;
  /** How long the same anomaly is not listed again. With 0, every alarm is listed and announced. */
  cooldown: Time;
  /** How often a lasting incident is announced again until it is acknowledged. With 0, never. */
  remindEvery: Time;
  /** An incident recovers after this many clean runs, once it has not shown for `recoveryTime`. */
  recoveryRuns: number;
  recoveryTime: Time;
  /** How long an incident of harm stays open, unless a person resolves it. With 0, it recovers like any other. */
  harmLasts: Time;
  /** Where `escalate` sends the anomaly. `secret` signs the webhook. */
  escalation?: { webhookUrl?: string; secret?: string | string[]; eventType?: string };
}

export interface FactSettings<Time = number> {
  /** When off, a call that is made again counts as a repeat even if its result differs. */
  compareResults: boolean;
  /** These fields are also ignored when results are compared. */
  ignoreResultFields: string[];
  /** `keywords` also takes any result that contains one of `failureWords` as failed. */
  failure: "careful" | "keywords";
  failureWords: string[];
  /** Repeats at least this far apart count as patient waiting, not as a loop. */
  patientGap: Time;
  /** How many repeats with little or no pause can count as waiting. With 0, nothing counts as waiting. */
  maxPatientRepeats: number;
  /** How long an agent may wait, with pauses, before its repeats raise a finding. */
  maxWait: Time;
}

export interface DetectorSettings {
  enabled?: boolean;
  severity?: Severity;
  action?: AnomalyAction;
  /** The detector's own options; `telltale explain <id>` lists them. */
  [option: string]: unknown;
}

export interface ToolSettings {
  kind?: ToolKind;
  /** These arguments are ignored when calls are compared. A dot reaches into an object. */
  ignoreArgs?: string[];
  /** When on, a call without a `guardrail` event raises `missing_approval`. */
  approval?: boolean;
  /** When on, the tool's calls never count as repeats. */
  exempt?: boolean;
}

export interface GuardSettings {
  /** The strongest verdict given: `observe` allows all, `nudge` never blocks or stops. */
  mode: "observe" | "nudge" | "enforce";
  /** How many nudges a repeated call gets before it is blocked. */
  nudgesBeforeBlock: number;
  /** How many blocks stop the run. The last of them is given as the stop. */
  blocksBeforeStop: number;
}

export interface BudgetSettings {
  maxToolCallsPerRun?: number;
  maxTokensPerRun?: number;
  /** In US dollars. */
  maxCostPerRun?: number;
  maxToolCallsPerDay?: number;
  maxTokensPerDay?: number;
  /** In US dollars. */
  maxCostPerDay?: number;
}

/** US dollars for a million tokens. The prices of the cache default to `input`. */
export interface ModelPrice {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export type ScoreName = "reliability" | "efficiency" | "memoryHygiene";

export interface ScorecardSettings {
  /** When off, a change of status emits no event. */
  enabled: boolean;
  /** How many of the latest runs are scored. */
  windowSize: number;
  weights: Record<ScoreName, number>;
  /** Whether the ratio divides tool calls by successful calls (`perSuccess`) or by runs (`perTurn`). */
  toolCallRatio: "perSuccess" | "perTurn";
  /** A score below its floor makes the status degraded or critical, whatever the composite. */
  floors: Partial<Record<ScoreName, { degraded?: number; critical?: number }>>;
  /** When on, an agent with an unresolved incident is at best degraded. */
  countsIncidents: boolean;
  alerts: AlertSettings;
}

export interface MetricsSettings<Time = number> {
  /** How many of the latest calls the tool error rate gauge covers. */
  errorRateWindow: number;
  toolRepetitionThreshold: number;
  toolRepetitionWindow: Time;
  /** The name of every metric starts with this. */
  prefix: string;
  /** How many agents, and how many tools of each, get a label of their own. */
  maxAgents: number;
  maxTools: number;
}

/** Everything that applies to one agent, with defaults filled in. Durations are in seconds. */
export interface Settings<Time = number> {
  preset: "default" | "classic";
  health: HealthSettings<Time>;
  facts: FactSettings<Time>;
  detectors: Record<string, DetectorSettings>;
  /** Sets options for each tool, by its name or by a pattern with `*` and `?`. */
  tools: Record<string, ToolSettings>;
  guard: GuardSettings;
  budget: BudgetSettings;
  /** Overrides the built-in prices, by a model's name or by a pattern with `*` and `?`. */
  prices: Record<string, ModelPrice>;
  /** A longer silence between runs raises `missed_run`. */
  expectEvery?: Time;
  healthScorecard: ScorecardSettings;
  /** Restarts a supervised process whose scorecard is critical. */
  selfHealing: { enabled: boolean; maxRestarts: number; backoff: Time };
  quotas: { tokenBudget?: number };
  memory: { stalenessThresholdDays: number };
  metrics: MetricsSettings<Time>;
  /** What is kept of payloads: masked and cut, or only hashes and counts. */
  capture: "masked" | "none";
  limits: Limits;
  notifications: DestinationSettings[];
  /** For `telltale serve`. It cannot differ by agent. */
  server: ServerSettings<Time>;
}

/** Any part of a value. `null` sets a key back to its default. */
export type Overrides<Value> = {
  [Key in keyof Value]?:
    | null
    | (NonNullable<Value[Key]> extends string | number | boolean | unknown[]
        ? Value[Key]
        : unknown extends Value[Key]
          ? unknown
          : Overrides<NonNullable<Value[Key]>>);
};

/** A config as it is written, in code or in a file. */
export type Config = Overrides<Settings<Duration>> & {
  /** Overrides any block for one agent. */
  agents?: Record<string, Overrides<Omit<Settings<Duration>, "server">> | null>;
};

export const DEFAULT_SETTINGS: Settings = {
  preset: "default",
  health: {
    enabled: true,
    stuckThreshold: 3,
    loopWindow: 20,
    loopMinRepeats: 2,
    emptyThreshold: 3,
    emptyMaxChars: 10,
    silentReplies: [],
    errorWindow: 10,
    errorRateThreshold: 0.5,
    onAnomaly: "log",
    cooldown: 300,
    remindEvery: 14_400,
    recoveryRuns: 3,
    recoveryTime: 600,
    harmLasts: 86_400,
  },
  facts: {
    compareResults: true,
    ignoreResultFields: [],
    failure: "careful",
    failureWords: ["error", "fail", "not found"],
    patientGap: 30,
    maxPatientRepeats: 30,
    maxWait: 3600,
  },
  detectors: {},
  tools: {},
  guard: { mode: "enforce", nudgesBeforeBlock: 2, blocksBeforeStop: 3 },
  budget: {},
  prices: {},
  healthScorecard: {
    enabled: true,
    windowSize: 50,
    weights: { reliability: 0.4, efficiency: 0.35, memoryHygiene: 0.25 },
    toolCallRatio: "perSuccess",
    floors: { reliability: { degraded: 0.8, critical: 0.6 } },
    countsIncidents: true,
    alerts: DEFAULT_ALERTS,
  },
  selfHealing: { enabled: false, maxRestarts: 3, backoff: 30 },
  quotas: {},
  memory: { stalenessThresholdDays: 30 },
  metrics: {
    errorRateWindow: 100,
    toolRepetitionThreshold: 3,
    toolRepetitionWindow: 600,
    prefix: "telltale",
    maxAgents: 1000,
    maxTools: 50,
  },
  capture: "masked",
  limits: DEFAULT_LIMITS,
  notifications: [],
  server: DEFAULT_SERVER,
};

export const PRESETS: Record<Settings["preset"], Overrides<Settings>> = {
  default: {},
  classic: {
    health: { recoveryRuns: 1, recoveryTime: 0, harmLasts: 0 },
    healthScorecard: { floors: { reliability: { degraded: 0, critical: 0 } }, countsIncidents: false },
    facts: { compareResults: false, failure: "keywords", maxPatientRepeats: 0 },
    detectors: {
      repeated_failure: { anyCall: true },
      missing_approval: { anyGuardrailApproves: true },
      empty_response: { anyShortReply: true },
    },
  },
};
