import * as z from "zod/mini";
import type { OptionValue } from "../../../core/config/option-spec.js";
import { configSchema } from "../../../core/config/schema.js";
import { DEFAULT_SETTINGS } from "../../../core/config/settings.js";
import type { Detector } from "../../../core/detectors/detector.js";
import { isRateDetector } from "../../../core/engine/incidents/grouping.js";
import { isObject } from "../../../core/events/json.js";
import type { DetectorInfo, DetectorOption } from "../../../guard/client/api.js";

type Node = z.core.JSONSchema.JSONSchema;

const KIND_OF: Record<string, DetectorOption["kind"]> = {
  integer: "count",
  number: "number",
  boolean: "flag",
  string: "text",
  array: "list",
};

/** Kinds and ranges come from the schema that checks a change, so a form made from them cannot disagree with it. */
export function detectorInfos(detectors: readonly Detector[]): DetectorInfo[] {
  const schema = z.toJSONSchema(configSchema(detectors), { io: "input" });
  return detectors.map((detector) => {
    const { id, summary, severity, advice, rule, wrongWhen, reads = [], options = {} } = detector;
    const shared = reads.map((key) => key.split(".")).flatMap((path) => optionAt(schema, path, defaultAt(path)));
    const own = Object.entries(options).flatMap(([name, spec]) =>
      optionAt(schema, ["detectors", id, name], spec.default),
    );
    return {
      id,
      summary,
      severity,
      advice,
      rule,
      wrongWhen,
      isRate: isRateDetector(detector),
      options: [...shared, ...own],
    };
  });
}

/** Gives nothing if a custom detector says that it reads a block or a key that does not exist. */
function optionAt(schema: Node, path: string[], usual: OptionValue | undefined): DetectorOption[] {
  const node = path.reduce<Node | undefined>((parent, name) => parent?.properties?.[name] as Node | undefined, schema);
  // Only a duration has two forms, and the first is its number of seconds.
  const seconds = node?.anyOf?.[0];
  const kind = seconds ? "duration" : KIND_OF[String(node?.type)];
  if (node === undefined || kind === undefined) return [];
  const { minimum: min, maximum, exclusiveMinimum } = seconds ?? node;
  const max = maximum === Number.MAX_SAFE_INTEGER ? undefined : maximum;
  const above = typeof exclusiveMinimum === "number" ? exclusiveMinimum : undefined;
  return [{ key: path.join("."), kind, min, max, above, default: usual, description: node.description ?? "" }];
}

function defaultAt(path: string[]): OptionValue | undefined {
  const value = path.reduce<unknown>((block, name) => (isObject(block) ? block[name] : undefined), DEFAULT_SETTINGS);
  return value as OptionValue | undefined;
}
