import type { ConfigChange } from "../../guard/client/queries.js";
import type { ScriptedRun } from "./scripted-run.js";

export interface Turn {
  /** Counts the agent's runs, from 0. */
  number: number;
  isTroubled: boolean;
}

/** An agent of the demo. Its script says what it does, and nothing of what is to be found. */
export interface ScriptedAgent {
  name: string;
  /** What it is there to show, for the greeting. */
  shows: string;
  /** Its runs' ids start with it. */
  runPrefix: string;
  config?: ConfigChange;
  /** Between the starts of two runs in the past. */
  everyMinutes: number;
  /** When it goes wrong, in minutes before the demo starts. A spell that ends at 0 goes on live. */
  troubles: [from: number, to: number][];
  /** A person's resume ends the trouble for good. */
  isMendedByResume?: boolean;
  play(run: ScriptedRun, turn: Turn): Promise<void>;
}

/** Goes round the items. */
export function inTurn<Items extends readonly [unknown, ...unknown[]]>(items: Items, number: number): Items[number] {
  return items[number % items.length];
}
