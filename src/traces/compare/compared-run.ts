/** All that a comparison needs of a run and its subagents. A missing field is unknown, and counts in no figure. */
export interface ComparedRun {
  /** Equal for runs that resemble each other, such as the turns of a session. They count as one observation. */
  group?: string;
  /** What a label says of it. */
  succeeded?: boolean;
  /** Its feedback, from 0 to 1. */
  score?: number;
  failed?: boolean;
  /** It has no end. */
  unfinished?: boolean;
  calls: number;
  failedCalls?: number;
  tokens?: number;
  costUsd?: number;
  costIsEstimate?: boolean;
  seconds?: number;
  /** Each alarm's detector, and the title of its incident. */
  alarms: { type: string; incident?: string }[];
  tools?: { tool: string; calls: number; failedCalls: number }[];
}

/** These alarms land on whichever run tips the balance, and say nothing of that run. */
const ABOUT_MANY_RUNS = ["high_error_rate", "tool_error_rate", "behaviour_changed"];

export function ownAlarms({ alarms }: ComparedRun): ComparedRun["alarms"] {
  return alarms.filter(({ type }) => !ABOUT_MANY_RUNS.includes(type));
}
