import type { OptionSpec } from "../config/option-spec.js";
import type { Settings } from "../config/settings.js";
import type { AnyEvent, EventOf, EventType } from "../events/event.js";
import type { Cause, Finding, Severity } from "../events/finding.js";
import type { Call } from "../facts/call.js";
import type { FinishedCheck } from "../facts/checks/checks.js";
import type { FinishedCall } from "../facts/finished-call.js";
import type { JudgedClaim } from "../facts/ledger/ledger.js";
import type { ResponseSummary } from "../facts/text/text-facts.js";
import type { TracedValue } from "../facts/values/supplied-values.js";
import type { Coverage } from "./coverage.js";
import type { SignalFields, SignalOf } from "./signal.js";

/** What a detector hands to `report`. Text and evidence are masked and bounded for it. */
export interface DetectorReport {
  /** One sentence that a tired operator understands. */
  description: string;
  evidence?: Record<string, unknown>;
  /** What it is about, such as one call. The cooldown goes by the type and the subject. */
  subject?: string;
  /** What its incident goes by. Default: the `tool` and the `error` in the evidence. */
  cause?: Cause;
  /** Tells this episode from an earlier one with the same subject, usually by its first step. */
  episode?: number;
  /** Steps to add to the finding. Default: the current one. */
  steps?: number[];
  /** Default: how often the episode was reported. */
  count?: number;
  /** Makes this one finding low, whatever the detector's severity. */
  minor?: boolean;
  /**
   * What the guard tells the model. If the model then keeps making the same call, the guard blocks it. At a `run_end`, the
   * hooks and adapters send the reply back with it, once.
   */
  nudge?: string;
  /** The guard stops the run, its parent and their other children. */
  stop?: boolean;
}

export interface DetectorContext<Options, State> {
  readonly options: Readonly<Options>;
  readonly settings: Readonly<Settings>;
  /** The detector's own memory: plain data, Maps and Sets. Keep it bounded. */
  readonly state: State;
  /** Creates a finding, or updates the one with the same subject and episode. */
  readonly report: (report: DetectorReport) => void;
}

export interface RunView {
  readonly id: string;
  readonly session?: string;
  readonly parent?: string;
  /** The position of the current event, from 1. */
  readonly step: number;
  /** Like `step`, but passing over heartbeats. Windows counted in events use it. */
  readonly position: number;
  readonly coverage: Readonly<Coverage>;
  readonly findings: readonly Finding[];
  /** At a `run_end`: what its reply claims, held against the record. */
  readonly claims?: readonly JudgedClaim[];
}

export interface RunContext<Options, State> extends DetectorContext<Options, State> {
  readonly run: RunView;
  /** Sends a signal to the detector's `acrossRuns.on.own`. Like evidence, its data is masked and bounded. */
  readonly emit: (data: Record<string, unknown>) => void;
  /** The ids, addresses and links of the current event, and where each came from. It needs `tracesValues`. */
  readonly values: () => TracedValue[];
}

export interface AgentView {
  readonly name: string;
  readonly paused: boolean;
  /** Unix milliseconds of its last event or resume, or else of the start of the watch. */
  readonly lastActiveAt?: number;
  readonly hasRun: boolean;
}

export interface AgentContext<Options, State> extends DetectorContext<Options, State> {
  readonly agent: AgentView;
  /** The run that the signal came from. */
  readonly run?: string;
}

/** An open run at a clock tick. Times are Unix milliseconds. */
export interface RunTick {
  now: number;
  /** The last event of the run or of any run below it. */
  lastSeenAt: number;
  /** The same for its parent, while that is open. */
  parentLastSeenAt?: number;
  waitingForPerson: boolean;
  /** Its own calls without a result, then those of the runs below it. */
  openCalls: readonly Call[];
}

/** What a detector can listen to within a run, and what each hook is given. */
export type RunHooks = { [Type in EventType]: EventOf<Type> } & {
  /** Every event, users' own types included. */
  anyEvent: AnyEvent;
  callStarted: Call;
  /** In the order in which the calls were made, also when a batch's results arrive in another. */
  callFinished: FinishedCall;
  /** From a `check` event, or recognised in a call. */
  checkFinished: FinishedCheck;
  /** The facts of a response. Unlike `model_response` it has no text, so none has to be masked for it. */
  modelResponded: ResponseSummary;
  tick: RunTick;
};

export interface DetectorDefinition<Options = unknown, RunState = unknown, AgentState = unknown> {
  /** In snake_case. It is the findings' `type`, and the key under `detectors` in the config. */
  id: string;
  severity: Severity;
  /** What it catches, in a few words. */
  summary: string;
  /** What a person should do about a finding. */
  advice: string;
  /** Exactly when it fires. */
  rule?: string;
  /** When it can be wrong, and the setting that helps. */
  wrongWhen?: string;
  options?: { [Key in keyof Options]: OptionSpec<Options[Key]> };
  /** Config keys outside its own block that it reads, such as `health.stuckThreshold`. */
  reads?: string[];
  /** Why the run gave it nothing to judge, if so. */
  lacks?: (coverage: Coverage, settings: Settings) => string | undefined;

  /** Detectors of one group share their incidents. Default: its own id. */
  group?: string;
  /** It reports harm that clean runs do not undo, so its incident stays open for `health.harmLasts`. */
  isHarm?: boolean;

  /**
   * It calls `values`. Working them out costs time, so that is done only if a detector asks. With `withPrompt`,
   * addresses and plain ids are traced only where a system prompt was recorded, and links and hashes everywhere.
   */
  tracesValues?: boolean | "withPrompt";

  /** Raise it when the shape of either `state` changes. What was saved under another version is dropped. Default 1. */
  stateVersion?: number;
  /** Its memory for one run. */
  state?: () => RunState;
  /**
   * Who shares that memory: one `run` (the default), the `toolHistory` of a run, which a person's message clears,
   * the runs of a `session`, or the `family` of a run and all runs below it.
   */
  stateScope?: "run" | "toolHistory" | "session" | "family";
  /** A `gap` event clears that memory, unless this is set. Set it if no lost event could make the memory wrong. */
  stateSurvivesGap?: boolean;
  on?: { [Hook in keyof RunHooks]?: (input: RunHooks[Hook], context: RunContext<Options, RunState>) => void };

  /** The part of the rule that spans an agent's runs. */
  acrossRuns?: {
    state?: () => AgentState;
    on: { [Kind in keyof SignalFields]?: (signal: SignalOf<Kind>, context: AgentContext<Options, AgentState>) => void };
    /** While true, its incident cannot recover. Once false, one successful run is evidence enough. */
    stillHolds?: (context: AgentContext<Options, AgentState>) => boolean;
  };
}

/** A detector, with the types of its options and state forgotten so that a list can hold any. */
export type Detector = Omit<DetectorDefinition, "options"> & { options?: Record<string, OptionSpec> };

/**
 * Defines a rule of your own. Pass it to `HealthMonitor` in `customDetectors`.
 *
 * @example
 * ```ts
 * const noProduction = defineDetector({
 *   id: "touches_production",
 *   severity: "high",
 *   summary: "A call names the production database",
 *   advice: "Point the agent at a copy.",
 *   on: {
 *     tool_call({ tool, args }, { report }) {
 *       if (JSON.stringify(args ?? "").includes("prod-db")) report({ description: `${tool} names prod-db.` });
 *     },
 *   },
 * });
 * ```
 */
export function defineDetector<Options = unknown, RunState = undefined, AgentState = undefined>(
  definition: DetectorDefinition<Options, RunState, AgentState>,
): Detector {
  return definition as unknown as Detector;
}
