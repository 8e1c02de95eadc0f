import type { Signal } from "../detectors/signal.js";
import type { Finding } from "../events/finding.js";
import type { Incident } from "./incidents/incident.js";
import type { Notice } from "./notice.js";
import type { RunReading } from "./runs/run-state.js";

/** A detector threw. The others went on. */
export interface Fault {
  detector: string;
  error: unknown;
}

export interface Withheld {
  type: "health.anomaly" | "health.escalated";
  anomaly: Finding;
  reason: string;
}

/** What one input caused, gathered while it is folded. */
export interface Effects {
  /** Findings that did not exist before. */
  created: Finding[];
  /** Findings that a further repeat changed in place. */
  updated: Finding[];
  signals: Signal[];
  notices: Notice[];
  /** Alarms that were not announced. */
  withheld: Withheld[];
  /** Incidents that were opened or changed in place. One may be here more than once. */
  incidents: Incident[];
  faults: Fault[];
  /** What a detector wants the model to hear. */
  nudge?: string;
  /** Why a detector wants the run stopped. */
  stop?: string;
  /** Why a budget cannot be applied, for the person who set it. */
  warning?: string;
}

/** What an input caused in one run. */
export interface RunEffects {
  run: RunReading;
  effects: Effects;
}

export function noEffects(): Effects {
  return {
    created: [],
    updated: [],
    signals: [],
    notices: [],
    withheld: [],
    incidents: [],
    faults: [],
    nudge: undefined,
    stop: undefined,
    warning: undefined,
  };
}

/** Adds the other effects to `into`. Their signals are left out, since those were for their own runs. */
export function absorb(into: Effects, others: readonly Effects[]): void {
  const all = [into, ...others];
  into.created = all.flatMap(({ created }) => created);
  into.updated = all.flatMap(({ updated }) => updated);
  into.notices = all.flatMap(({ notices }) => notices);
  into.withheld = all.flatMap(({ withheld }) => withheld);
  into.incidents = all.flatMap(({ incidents }) => incidents);
  into.faults = all.flatMap(({ faults }) => faults);
  into.warning = all.find(({ warning }) => warning)?.warning;
}
