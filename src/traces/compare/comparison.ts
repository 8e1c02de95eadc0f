/** With fewer observations on a side, only a drastic change can show, so seeing none says little. */
export const ENOUGH_RUNS = 20;

export interface ComparedMeasure {
  id: string;
  name: string;
  unit: "share" | "number" | "usd" | "seconds";
  concern: "outcome" | "failure" | "health" | "alarm" | "effort";
  /** The mean for a run, or null if no run of that side recorded it. */
  before: number | null;
  after: number | null;
  /** How many runs recorded it. */
  runs: { before: number; after: number };
  change: number | null;
  /** Where the true change lies. All intervals hold together with 95% confidence. Null if nothing could be tested. */
  interval: [low: number, high: number] | null;
  /** Set if the change is beyond chance. `slight` is a change of effort that is too small to act on. */
  verdict?: "worse" | "better" | "slight";
  /** Set for a cost that was worked out from tokens in some run. */
  isEstimate?: boolean;
}

export interface Comparison {
  verdict: "worse" | "better" | "noClearChange" | "tooFewRuns";
  /** The ids of the measures that decided the verdict. */
  decidedBy: string[];
  runs: { before: number; after: number };
  /** The runs, with each group counted once. */
  observations: { before: number; after: number };
  measures: ComparedMeasure[];
  contributors: Contributors;
}

/** A tool or an incident, with its mean for a run on each side. */
export interface Contributor {
  name: string;
  before: number;
  after: number;
}

/** What accounts for a difference, the largest part first. These are counts, and are not tested against chance. */
export interface Contributors {
  failedCalls: Contributor[];
  calls: Contributor[];
  /** The share of the runs that have an alarm of the incident. */
  incidents: Contributor[];
}
