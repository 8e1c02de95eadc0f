import * as z from "zod/mini";
import type { DetectorSpec } from "../../core/config/option-spec.js";
import { schemaFor } from "../../core/config/parse-config.js";
import {
  amount,
  block,
  choice,
  count,
  duration,
  httpUrl,
  matching,
  type Schema,
  type Shape,
  text,
} from "../../core/config/schema-parts.js";
import type { Config } from "../../core/config/settings.js";
import { isObject } from "../../core/events/json.js";
import type { ModelTool, ProcessDefinition } from "./definition.js";

const aFunction = (): Schema =>
  z.custom((value) => typeof value === "function", { error: "must be a function; in a file, use command" });
const argument = (): Schema => matching(/^[^\0]*$/, "must be text; put it in quotes");
const nonBlank = (): Schema => matching(/\S/, "must be text, and not empty");

function command(): Schema {
  const error = "must be a program and its arguments, such as [node, agent.mjs]";
  return z.array(argument(), { error }).check(z.refine(([program]) => Boolean(program), { error }));
}

export const TOOL_SHAPE: Shape<ModelTool> = {
  description: text(),
  parameters: z.custom(isJsonSchema, { error: "must be a JSON Schema of type object" }),
  execute: aFunction(),
  command: command(),
};

function isJsonSchema(value: unknown): boolean {
  return isObject(value) && !("~standard" in value) && (value.type ?? "object") === "object";
}

/** The keys of a definition that are not ordinary config. */
export const PROCESS_SHAPE: Shape<Omit<ProcessDefinition, keyof Config>> = {
  name: matching(
    /^(?!\.\.?$)[^\s\p{Cc}](?:[^\p{Cc}]{0,198}[^\s\p{Cc}])?$/u,
    "must be a name of 1 to 200 characters on one line",
  ),
  handler: aFunction(),
  command: command(),
  cwd: nonBlank(),
  env: z.record(z.string().check(z.regex(/^[^=\0]+$/)), argument(), { error: "must be variables by name" }),
  model: matching(/^(?!openai:$)\S+$/, "must be a model's name, such as openai:gpt-5-mini"),
  instructions: text(),
  baseUrl: httpUrl(),
  apiKey: matching(/^\s*[!-~]+\s*$/, "must be ASCII text without spaces, and not empty"),
  maxSteps: count(1),
  triggers: z.array(block<object>({ cron: text(), timezone: text(), interval: duration(0.001), payload: z.unknown() })),
  concurrency: count(1, 1000),
  runTimeout: duration(0.001),
  triggerDelivery: block<object>({ maxRetries: amount(0) }),
  maxConsecutiveFailures: amount(1),
  restartPolicy: block<object>({ policy: choice("never", "on_failure"), maxRestarts: amount(0) }),
  maxRestarts: amount(0),
  journal: block<object>({ level: choice("none", "checkpoint", "full"), backend: choice("memory", "store") }),
};

export const PROCESS_SCHEMA: Schema = block<object>({
  ...PROCESS_SHAPE,
  tools: z.record(z.string(), block<ModelTool>(TOOL_SHAPE)),
});

type ToolsSchema = z.ZodMiniOptional<z.ZodMiniRecord<z.ZodMiniString, z.ZodMiniObject>>;

/** Every key that a definition may have, so that a misspelt one is compared with all of them. */
export function definitionKeys(detectors: readonly DetectorSpec[]): Schema {
  const { server: _server, agents: _agents, tools, ...config } = (schemaFor(detectors) as z.ZodMiniObject).shape;
  const toolSettings = (tools as ToolsSchema).def.innerType.def.valueType.shape;
  return z.object({
    ...PROCESS_SHAPE,
    ...config,
    tools: z.record(z.string(), z.object({ ...toolSettings, ...TOOL_SHAPE })),
  });
}
