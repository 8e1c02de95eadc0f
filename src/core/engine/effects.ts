import type { Signal } from "../detectors/signal.js";
import type { Finding } from "../events/finding.js";
import type { Notice } from "./notice.js";

/** A detector threw. The others went on. */
export interface Fault {
  detector: string;
  error: unknown;
}

/** What one input caused, gathered while it is folded. */
export interface Effects {
  /** Findings that did not exist before. */
  created: readonly Finding[];
  /** Findings that a further repeat changed in place. */
  updated: readonly Finding[];
  signals: readonly Signal[];
  notices: readonly Notice[];
  faults: readonly Fault[];
  /** What a detector wants the model to hear. */
  nudge?: string;
  /** Why a detector wants the run stopped. */
  stop?: string;
}

/** Nearly every list stays empty, so they all share this one, and none is changed in place. */
const NONE: readonly never[] = [];

export function noEffects(): Effects {
  return {
    created: NONE,
    updated: NONE,
    signals: NONE,
    notices: NONE,
    faults: NONE,
    nudge: undefined,
    stop: undefined,
  };
}

export function including<Entry>(list: readonly Entry[], entry: Entry): readonly Entry[] {
  return list.length === 0 ? [entry] : [...list, entry];
}

export function send(effects: Effects, signal: Signal): void {
  effects.signals = including(effects.signals, signal);
}

export function announce(effects: Effects, notice: Notice): void {
  effects.notices = including(effects.notices, notice);
}

export function noteFault(effects: Effects, detector: string, error: unknown): void {
  effects.faults = including(effects.faults, { detector, error });
}

/** Takes over all but the signals, which were for their own run. */
export function absorb(into: Effects, from: Effects): void {
  into.created = into.created.concat(from.created);
  into.updated = into.updated.concat(from.updated);
  into.notices = into.notices.concat(from.notices);
  into.faults = into.faults.concat(from.faults);
}
