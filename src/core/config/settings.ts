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
  /** Off, no detector runs. */
  enabled: boolean;
  /** Same calls in a row that make `stuck`. */
  stuckThreshold: number;
  /** Recent calls in which `loop` looks. */
  loopWindow: number;
  /** Rounds of a sequence that make `loop`. */
  loopMinRepeats: number;
  /** Empty replies in a row that make `empty_response`. */
  emptyThreshold: number;
  /** The longest reply that can count as empty. */
  emptyMaxChars: number;
  /** Replies that mean "nothing to report". */
  silentReplies: string[];
  /** Recent runs that `high_error_rate` judges. */
  errorWindow: number;
  /** The share of failed runs that makes `high_error_rate`. */
  errorRateThreshold: number;
  /** What follows `stuck`, `loop`, `empty_response` and `high_error_rate`. */
  onAnomaly: AnomalyAction;
  /** How long the same anomaly is not reported again. */
  cooldown: Time;
  /** Whom `escalate` tells. `secret` signs the webhook. */
  escalation?: { webhookUrl?: string; secret?: string; eventType?: string };
}

export interface FactSettings<Time = number> {
  /** Off, a repeated call is a repeat whatever it returned. */
  compareResults: boolean;
  /** More fields to leave out when results are compared. */
  ignoreResultFields: string[];
  /** `keywords` also takes any result that contains one of `failureWords` as failed. */
  failure: "careful" | "keywords";
  failureWords: string[];
  /** Repeats at least this far apart are patient waiting. */
  patientGap: Time;
  /** How many repeats with little or no pause are let pass as waiting. 0 ignores waiting. */
  maxPatientRepeats: number;
  /** How long an agent may wait, with pauses, before that is a finding. */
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
  /** Arguments that do not make a call different. A dot reaches into an object. */
  ignoreArgs?: string[];
  /** A call needs a guardrail event. */
  approval?: boolean;
  /** Its calls are never counted as repeats. */
  exempt?: boolean;
}

export interface GuardSettings {
  /** The strongest verdict given: `observe` allows all, `nudge` never blocks or stops. */
  mode: "observe" | "nudge" | "enforce";
  /** Nudges about a call before it is blocked. */
  nudgesBeforeBlock: number;
  /** The block with this number is a stop. */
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

export type ScoreName = "reliability" | "efficiency" | "memoryHygiene";

export interface ScorecardSettings {
  /** Off, a change of status emits no event. */
  enabled: boolean;
  /** Recent runs that are scored. */
  windowSize: number;
  weights: Record<ScoreName, number>;
  /** Calls divided by successful calls, or by runs. */
  toolCallRatio: "perSuccess" | "perTurn";
  /** Lets one score below a floor worsen the status. */
  floors: Partial<Record<ScoreName, { degraded?: number; critical?: number }>>;
  alerts: AlertSettings;
}

export interface MetricsSettings<Time = number> {
  /** Recent calls in the tool error rate gauge. */
  errorRateWindow: number;
  toolRepetitionThreshold: number;
  toolRepetitionWindow: Time;
  /** Starts the name of every metric. */
  prefix: string;
  /** Agents, and tools of each agent, that get a label of their own. */
  maxAgents: number;
  maxTools: number;
}

/** Everything that applies to one agent, with defaults filled in. Durations are in seconds. */
export interface Settings<Time = number> {
  preset: "default" | "classic";
  health: HealthSettings<Time>;
  facts: FactSettings<Time>;
  detectors: Record<string, DetectorSettings>;
  /** By tool name, or by a pattern with `*` and `?`. */
  tools: Record<string, ToolSettings>;
  guard: GuardSettings;
  budget: BudgetSettings;
  /** The longest time that the agent may be silent between runs. */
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
  healthScorecard: {
    enabled: true,
    windowSize: 50,
    weights: { reliability: 0.4, efficiency: 0.35, memoryHygiene: 0.25 },
    toolCallRatio: "perSuccess",
    floors: {},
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
    facts: { compareResults: false, failure: "keywords", maxPatientRepeats: 0 },
    detectors: {
      repeated_failure: { anyCall: true },
      missing_approval: { anyGuardrailApproves: true },
      empty_response: { anyShortReply: true },
    },
  },
};
