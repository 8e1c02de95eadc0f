import type { ConfigChange } from "../../guard/client/queries.js";
import type { ScriptedRun } from "./scripted-run.js";

export interface Turn {
  /** Counts the agent's runs, from 0. */
  number: number;
  isFaulty: boolean;
}

/** An agent of the demo. Its script only acts: the findings come from the real detectors. */
export interface ScriptedAgent {
  name: string;
  /** What the agent demonstrates, for the message that `telltale demo` prints. */
  shows: string;
  /** The prefix of its run ids. */
  runPrefix: string;
  config?: ConfigChange;
  /** The time between the starts of two past runs. */
  everyMinutes: number;
  /** The periods in which the agent misbehaves, in minutes before the demo starts. One that ends at 0 goes on live. */
  faultPeriods: [from: number, to: number][];
  /** Whether resuming the agent ends its fault for good. */
  isFixedByResume?: boolean;
  play(run: ScriptedRun, turn: Turn): Promise<void>;
}

/** Picks the items one after another, and starts over after the last. */
export function inTurn<Items extends readonly [unknown, ...unknown[]]>(items: Items, number: number): Items[number] {
  return items[number % items.length];
}
