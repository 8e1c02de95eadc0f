import type { Signal } from "../detectors/signal.js";
import type { Finding } from "../events/finding.js";
import type { Notice } from "./notice.js";
import type { RunReading } from "./runs/run-state.js";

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

/** What an input caused in one run. */
export interface RunEffects {
  run: RunReading;
  effects: Effects;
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

/** Takes over all but the signals, which were for their own runs. */
export function absorb(into: Effects, others: readonly Effects[]): void {
  const all = [into, ...others];
  into.created = all.flatMap(({ created }) => created);
  into.updated = all.flatMap(({ updated }) => updated);
  into.notices = all.flatMap(({ notices }) => notices);
  into.faults = all.flatMap(({ faults }) => faults);
}
