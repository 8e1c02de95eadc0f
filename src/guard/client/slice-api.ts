import type { Comparison } from "../../traces/compare/comparison.js";
import type { RunInfo } from "./api.js";

/** The values that an agent's runs have in one field, the most recently used first. */
export interface FieldValues {
  /** `lastSeenAt` is the start of the latest run that has the value. */
  values: { value: string; lastSeenAt: string }[];
  /** Set if there are more values than are listed. A filter finds the runs of those too. */
  truncated?: boolean;
}

export interface AgentSlices {
  version: FieldValues;
  environment: FieldValues;
  user: FieldValues;
  model: FieldValues;
  tags: ({ name: string } & FieldValues)[];
  /** Set if there are more tags than are listed. */
  truncated?: boolean;
}

/** A run of a session, with the start of what it was asked and of what it answered. */
export interface SessionTurn extends RunInfo {
  input?: string;
  reply?: string;
}

export interface AgentComparison extends Comparison {
  /** Whether a side has more runs than are compared. Its latest were taken. */
  truncated: { before: boolean; after: boolean };
}
