import * as z from "zod/mini";
import type { IncidentExample } from "../../core/engine/incidents/incident.js";
import type { Silence } from "../../core/engine/incidents/silences.js";
import type { FalseAlarmLabel, IncidentInfo, IncidentSuggestion } from "../../guard/client/incident-api.js";
import {
  flag,
  jsonObject,
  maybeText,
  named,
  number,
  type ShapeOf,
  severity,
  shaped,
  text,
  time,
  waste,
} from "./answer-parts.js";
import { configPreview } from "./answers.js";

export const INCIDENT_STATES = ["open", "acknowledged", "resolved"] as const;

const maybeTime = z.optional(time);
const attribution = { by: maybeText, note: maybeText, time: maybeTime };

export const silence = named<Silence>("Silence", {
  id: text,
  agent: maybeText,
  detector: maybeText,
  tool: maybeText,
  reason: text,
  by: maybeText,
  createdAt: time,
  until: time,
});

const incidentFields: ShapeOf<IncidentInfo> = {
  id: text,
  agent: text,
  state: z.enum(INCIDENT_STATES),
  title: text,
  tool: maybeText,
  error: maybeText,
  severity,
  types: z.array(text),
  isHarm: flag,
  firstSeen: maybeTime,
  lastSeen: maybeTime,
  openedAt: maybeTime,
  alarms: number,
  runs: number,
  sessions: number,
  tokens: number,
  waste: z.optional(waste),
  relapses: number,
  cleanRuns: number,
  examples: z.array(
    shaped<IncidentExample>({
      id: text,
      type: text,
      severity,
      description: text,
      run: maybeText,
      step: z.optional(number),
      time: maybeTime,
    }),
  ),
  acknowledged: z.optional(z.object(attribution)),
  resolved: z.optional(
    z.object({ ...attribution, how: z.enum(["recovered", "expired", "person", "falseAlarm", "withdrawn"]) }),
  ),
  silence: z.optional(silence),
};

export const incident = named<IncidentInfo>("Incident", incidentFields);

export const suggestion = named<IncidentSuggestion>("Suggestion", {
  reason: text,
  change: z.optional(jsonObject),
  preview: z.optional(configPreview),
});

export const falseAlarm = shaped<IncidentInfo & { suggestion: IncidentSuggestion }>({ ...incidentFields, suggestion });

export const label = named<FalseAlarmLabel>("Label", {
  agent: text,
  run: text,
  outcome: z.literal("success"),
  incident: text,
  types: z.array(text),
  ...attribution,
});
