import type { Incident, IncidentState } from "../../core/engine/incidents/incident.js";
import type { Silence } from "../../core/engine/incidents/silences.js";
import type { JsonObject } from "../../core/events/json.js";
import type { ConfigPreview } from "./api.js";
import type { PageQuery, RangeQuery } from "./queries.js";

export interface IncidentInfo extends Incident {
  /** The silence that holds back its messages now. */
  silence?: Silence;
}

/** `since` and `until` go by when an incident was last seen. */
export interface IncidentQuery extends RangeQuery, PageQuery {
  agent?: string;
  state?: IncidentState | readonly IncidentState[];
}

/** The narrowest change of an agent's config under which an incident's alarms would not have been raised. */
export interface IncidentSuggestion {
  /** What the change does, or why there is none. */
  reason: string;
  /** For `PATCH /api/v1/processes/{name}/config`. */
  change?: JsonObject;
  preview?: ConfigPreview;
}

/** A run in which a person has called an alarm false. `backtest --labels` reads a list of these. */
export interface FalseAlarmLabel {
  agent: string;
  run: string;
  outcome: "success";
  incident: string;
  /** The detectors that were wrong. */
  types: string[];
  by?: string;
  note?: string;
  time?: string;
}
