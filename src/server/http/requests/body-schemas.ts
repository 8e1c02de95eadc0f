import * as z from "zod/mini";
import { configJsonSchema } from "../../../core/config/json-schema.js";
import {
  ENVELOPE_FIELDS,
  EVENT_FIELDS,
  EVENT_TYPES,
  type FieldKind,
  REQUIRED_FIELDS,
} from "../../../core/events/event-fields.js";
import type { Limits } from "../../../core/events/limits.js";
import { snakeCase } from "../../../core/events/spelling.js";
import { type AgentRules, LIVE_BLOCKS } from "../../fleet/agent-rules.js";
import type { Route } from "../routes/route.js";
import { ATTRIBUTION, NEW_SILENCE } from "./incident-bodies.js";
import { DEPLOYABLE, SUSPENSION } from "./process-bodies.js";

export type JsonSchema = Record<string, unknown>;

export const COMPONENTS = "#/components/schemas/";

export function reference(name: string): JsonSchema {
  return { $ref: COMPONENTS + name };
}

/** The JSON Schemas of request bodies, made from the tables and schemas that check them. */
export function bodySchemas(
  rules: AgentRules,
): Record<NonNullable<Route["body"]> | "Event" | "LiveConfig", JsonSchema> {
  const change = "Keys may be in camelCase or snake_case. Any key may be null, which undoes its change.";
  const { limits } = rules.shared;
  const name = fieldSchema("name", limits);
  const live = liveConfig(rules);
  const blocks = Object.keys(live.properties).flatMap((key) =>
    [key, snakeCase(key)].map((spelling) => [spelling, reference(`LiveConfig/properties/${key}`)]),
  );
  const deployable = DEPLOYABLE.flatMap((key) =>
    [key, snakeCase(key)].map((spelling) => [spelling, { description: "As in a manifest. It needs a model." }]),
  );
  return {
    Event: eventSchema(limits),
    Events: { oneOf: [reference("Event"), { type: "array", items: reference("Event") }] },
    OtlpRequest: { type: "object", description: "An export request of OTLP/HTTP." },
    LiveConfig: live,
    ConfigChange: { ...reference("LiveConfig"), description: change },
    HealthChange: { ...reference("LiveConfig/properties/health"), description: change },
    NewProcess: {
      type: "object",
      properties: { name, ...Object.fromEntries([...deployable, ...blocks]) },
      required: ["name"],
      additionalProperties: false,
    },
    Trigger: {
      type: "object",
      properties: { trigger_id: name, trigger_type: name, payload: fieldSchema("payload", limits) },
      additionalProperties: false,
    },
    Attribution: z.toJSONSchema(ATTRIBUTION),
    NewSilence: z.toJSONSchema(NEW_SILENCE),
    Suspension: z.toJSONSchema(SUSPENSION),
  };
}

function liveConfig(rules: AgentRules): JsonSchema & { properties: JsonSchema } {
  const whole = JSON.stringify(configJsonSchema(rules.detectors)).replaceAll(
    '"$ref":"#/',
    `"$ref":"${COMPONENTS}LiveConfig/`,
  );
  const { properties, patternProperties }: Record<string, JsonSchema> = JSON.parse(whole);
  const spellings = LIVE_BLOCKS.flatMap((key) => [key, `^${snakeCase(key)}$`]);
  const live = (all: JsonSchema = {}): JsonSchema =>
    Object.fromEntries(Object.entries(all).filter(([key]) => spellings.includes(key)));
  return {
    type: "object",
    properties: live(properties),
    patternProperties: live(patternProperties),
    additionalProperties: false,
  };
}

function eventSchema(limits: Limits): JsonSchema {
  const variant = (title: string, type: JsonSchema, own: Record<string, FieldKind>, required: string[]): JsonSchema => {
    const fields = Object.entries({ ...ENVELOPE_FIELDS, ...own }).map(([key, kind]) => [
      key,
      fieldSchema(kind, limits),
    ]);
    return {
      title,
      type: "object",
      properties: { type, ...Object.fromEntries(fields) },
      required: ["type", ...required],
    };
  };
  return {
    description: "Field names may be in snake_case too. Unknown fields are kept.",
    oneOf: [
      ...EVENT_TYPES.map((type) => variant(type, { const: type }, EVENT_FIELDS[type], REQUIRED_FIELDS[type] ?? [])),
      variant("custom", { ...fieldSchema("name", limits), not: { enum: EVENT_TYPES } }, {}, []),
    ],
  };
}

function fieldSchema(kind: FieldKind, { maxNameLength }: Limits): JsonSchema {
  if (typeof kind !== "string") return { type: "string", enum: kind };
  return {
    name: { type: "string", minLength: 1, maxLength: maxNameLength },
    id: { type: "string" },
    text: { type: "string" },
    payload: { description: "Any JSON." },
    number: { type: "number" },
    boolean: { type: "boolean" },
    fraction: { type: ["number", "boolean"], minimum: 0, maximum: 1 },
    time: { type: ["string", "number"], description: "RFC 3339, or Unix seconds or milliseconds." },
  }[kind];
}
