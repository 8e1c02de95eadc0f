import type { Config } from "../../core/config/settings.js";
import type { Severity } from "../../core/events/finding.js";
import type { SliceFilter } from "../../core/events/slice-filter.js";
import type { NotificationInfo, RunInfo } from "./api.js";

/** Each is a time, or an age such as `24h`. `since` is inclusive and `until` is not. */
export interface RangeQuery {
  since?: string | number | Date;
  until?: string | number | Date;
}

export interface PageQuery {
  /** From 1 to 1,000. */
  limit?: number;
  /** The `nextCursor` of the page before. */
  cursor?: string;
}

export interface FindingQuery extends SliceFilter, RangeQuery, PageQuery {
  agent?: string;
  run?: string;
  incident?: string;
  type?: string | readonly string[];
  severity?: Severity | readonly Severity[];
}

export interface RunQuery extends SliceFilter, RangeQuery, PageQuery {
  agent?: string;
  session?: string;
  parent?: string;
  status?: RunInfo["status"] | readonly RunInfo["status"][];
  /** Matches the severity of a run's worst finding. */
  severity?: Severity | readonly Severity[];
}

export interface StatsQuery extends SliceFilter, RangeQuery {
  agent?: string;
  /** Narrows the findings, and not the runs. */
  type?: string | readonly string[];
  /** A duration such as `1h`, to have findings over time. */
  bucket?: string;
}

/** The sides need two different versions, or two periods that do not overlap. The other filters apply to both. */
export interface ComparisonQuery extends Omit<SliceFilter, "version"> {
  beforeVersion?: string;
  afterVersion?: string;
  beforeSince?: RangeQuery["since"];
  beforeUntil?: RangeQuery["until"];
  afterSince?: RangeQuery["since"];
  afterUntil?: RangeQuery["until"];
}

export interface NotificationQuery extends RangeQuery, PageQuery {
  agent?: string;
  type?: string | readonly string[];
  status?: NotificationInfo["deliveries"][number]["status"];
}

export interface JournalQuery {
  /** An entry type, such as `invocation_result`. */
  type?: string;
  /** The newest entries to give. Default 100. */
  limit?: number;
  /** `full` has every event. Default: the process's `journal.level`, else `checkpoint`. */
  level?: "checkpoint" | "full";
}

/** Blocks of the config, for one agent. `null` resets a key. */
export type ConfigChange = NonNullable<NonNullable<Config["agents"]>[string]>;
