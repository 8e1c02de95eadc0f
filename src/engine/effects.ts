import type { Signal } from "../detectors/signal.js";
import type { Finding } from "../events/finding.js";
import { appended } from "../facts/bounded.js";
import type { Notice } from "./notice.js";

/** A detector threw. The others went on. */
export interface Fault {
  detector: string;
  error: unknown;
}

/** What one input caused, gathered while it is folded. */
export interface Effects {
  /** Findings that did not exist before. */
  created: Finding[];
  /** Findings that a further repeat changed in place. */
  updated: Finding[];
  signals: Signal[];
  notices: Notice[];
  faults: Fault[];
  /** What a detector wants the model to hear. */
  nudge?: string;
  /** Why a detector wants the run stopped. */
  stop?: string;
}

export function send(effects: Effects, signal: Signal): void {
  effects.signals = appended(effects.signals, signal);
}

export function noEffects(): Effects {
  return { created: [], updated: [], signals: [], notices: [], faults: [], nudge: undefined, stop: undefined };
}
