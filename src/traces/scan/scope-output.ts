import type { Signal } from "../../core/detectors/signal.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { Place } from "../readers/format.js";
import type { FailedCall } from "./failed-call.js";
import type { ScannedFeedback } from "./feedback.js";
import type { RunDigest } from "./run-digest.js";

/**
 * An event's place in the order in which things happened: by time, then by file, then by position. The time never
 * goes back within a run, and the file is the one in which the run began, so a run keeps its own order.
 */
export type EventOrder = [time: number, source: string, position: number];

/** What one event, one tick or the end of a scope tells an agent. */
export interface AgentStep {
  /** The `number` of its run's digest, unless it belongs to no run. */
  run?: number;
  time?: number;
  place: Place;
  signals: readonly Signal[];
  /** The ids of the findings that it made in its run. */
  created?: string[];
  failed?: FailedCall;
  /** The clock made it, so it is no sign that the agent is alive. */
  isTick?: true;
}

/** Takes what the scan of a scope gives, all of which is plain data. */
export interface ScopeOutput {
  step(agent: string, order: EventOrder, step: AgentStep): void;
  /** A run is over. `notChecked` names the detectors that lacked their data in it. */
  run(digest: RunDigest, notChecked: readonly { type: string; reason: string }[]): void;
  feedback(feedback: ScannedFeedback): void;
  problem(diagnostic: Diagnostic): void;
  warning(diagnostic: Diagnostic): void;
  /** A warning about the config, which is given once however many files bring it. */
  notice(diagnostic: Diagnostic): void;
}
