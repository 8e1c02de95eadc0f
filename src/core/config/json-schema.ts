import * as z from "zod/mini";
import { isObject } from "../events/json.js";
import { snakeCase } from "../events/spelling.js";
import type { DetectorSpec } from "./option-spec.js";
import { configSchema } from "./schema.js";
import { DEFAULT_SETTINGS } from "./settings.js";

type Node = Record<string, unknown>;

const VARIABLE = "\\$\\{";

/** The JSON Schema for editors: what `parseConfig` checks, with the defaults and the snake_case spellings. */
export function configJsonSchema(detectors: readonly DetectorSpec[]): Node {
  const schema: Node = z.toJSONSchema(configSchema(detectors), { io: "input", target: "draft-7" });
  const detectorDefaults = detectors.map(({ id, options = {} }) => [
    id,
    Object.fromEntries(Object.entries(options).map(([key, spec]) => [key, spec.default])),
  ]);
  const properties = schema.properties as Record<string, Node>;
  const { agents, $schema, server, ...perAgent } = properties;
  const references = Object.keys(perAgent).map((key) => [key, { $ref: `#/properties/${key}` }]);
  properties.agents = {
    ...agents,
    additionalProperties: { type: "object", properties: Object.fromEntries(references), additionalProperties: false },
  };
  annotate(schema, { ...DEFAULT_SETTINGS, detectors: Object.fromEntries(detectorDefaults) }, "#");
  loosen(schema);
  return { title: "Telltale config", ...schema };
}

function annotate(node: Node, defaults: unknown, pointer: string): void {
  if (defaults !== undefined && !isObject(defaults)) node.default = defaults;
  if (isObject(node.additionalProperties)) annotate(node.additionalProperties, {}, `${pointer}/additionalProperties`);
  if (!isObject(node.properties)) return;
  // As pattern properties, the snake_case spellings are valid without crowding the editor's completions.
  const spellings: Node = {};
  for (const [key, child] of Object.entries(node.properties)) {
    const childPointer = `${pointer}/properties/${key}`;
    if (isObject(child)) annotate(child, isObject(defaults) ? defaults[key] : undefined, childPointer);
    if (snakeCase(key) !== key) spellings[`^${snakeCase(key)}$`] = { $ref: childPointer };
  }
  if (Object.keys(spellings).length > 0) node.patternProperties = spellings;
}

/** A file may hold `${VAR}` in place of any value, and YAML reads a block with nothing under it as null. */
function loosen(node: Node): void {
  const nested = [node.items, node.additionalProperties, ...Object.values(node.properties ?? {})];
  for (const child of [...nested, ...(Array.isArray(node.anyOf) ? node.anyOf : [])]) if (isObject(child)) loosen(child);
  if (node.format === "uri") {
    delete node.format;
    node.pattern = "^https?://";
  }
  if (node.type === "object") {
    node.type = ["object", "null"];
  } else if (Array.isArray(node.enum)) {
    node.anyOf = [{ enum: node.enum }, { pattern: VARIABLE }];
    delete node.enum;
  } else if (typeof node.pattern === "string") {
    node.pattern = `${node.pattern}|${VARIABLE}`;
  } else if (node.type === "number" || node.type === "integer" || node.type === "boolean") {
    Object.assign(node, { type: [node.type, "string"], pattern: VARIABLE });
  }
}

/** The description of a key such as `health.stuckThreshold`. */
export function describeConfigKey(key: string): string {
  const node = key
    .split(".")
    .reduce<unknown>(
      (parent, name) => (isObject(parent) && isObject(parent.properties) ? parent.properties[name] : undefined),
      configJsonSchema([]),
    );
  return isObject(node) && typeof node.description === "string" ? node.description : "";
}
