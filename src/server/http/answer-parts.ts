import * as z from "zod/mini";
import type { Cost } from "../../core/events/cost.js";
import type { Cause, Finding, FindingStats } from "../../core/events/finding.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import type { Waste } from "../../core/events/waste.js";

/** The schemas that the OpenAPI document lists by name. */
export const NAMED = new Map<string, z.ZodMiniType>();

/** A schema for each key, optional ones too, so that the compiler notices when a type and its schema drift apart. */
export type ShapeOf<Type> = { [Key in keyof Required<Type>]: z.ZodMiniType<Type[Key]> };

export function shaped<Type>(shape: ShapeOf<Type>): z.ZodMiniType<Type> {
  return z.object(shape as Record<string, z.ZodMiniType>) as z.ZodMiniType<Type>;
}

export function named<Type>(id: string, shape: ShapeOf<Type>): z.ZodMiniType<Type> {
  const schema = shaped<Type>(shape);
  NAMED.set(id, schema);
  return schema;
}

export const text = z.string();
export const maybeText = z.optional(text);
export const number = z.number();
export const flag = z.boolean();
export const time = z.iso.datetime();
export const anyJson = z.unknown() as z.ZodMiniType<Json>;
export const jsonObject: z.ZodMiniType<JsonObject> = z.record(text, anyJson);

export const SEVERITIES = ["high", "medium", "low"] as const;
export const RUN_STATUSES = ["ok", "error", "stopped", "cancelled", "open"] as const;
export const DELIVERY_STATUSES = ["pending", "sent", "suppressed", "dead"] as const;

export const severity = z.enum(SEVERITIES);
export const bySeverity = z.record(severity, number);
export const verdictAction = z.enum(["allow", "nudge", "block", "stop"]);
export const verdictFields = { action: verdictAction, message: maybeText };
export const processState = z.enum(["created", "starting", "running", "suspended", "stopping", "stopped", "failed"]);
export const band = z.enum(["healthy", "degraded", "critical"]);

export const statsFields: ShapeOf<FindingStats> = {
  total: number,
  bySeverity,
  byType: z.record(text, z.object({ count: number, description: text })),
};

export const costFields: ShapeOf<Cost> = {
  costUsd: z.optional(number),
  costIsEstimate: z.optional(flag),
  costIsPartial: z.optional(flag),
};

export const waste = named<Waste>("Waste", {
  calls: number,
  seconds: z.optional(number),
  tokens: z.optional(number),
  ...costFields,
});

export const finding = named<Finding>("Finding", {
  id: text,
  type: text,
  severity,
  description: text,
  evidence: jsonObject,
  agent: text,
  run: maybeText,
  step: z.optional(number),
  steps: z.array(number),
  count: number,
  subject: text,
  time: z.optional(time),
  cause: z.optional(shaped<Cause>({ tool: maybeText, error: maybeText })),
  incident: maybeText,
  waste: z.optional(waste),
});
