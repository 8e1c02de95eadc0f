import type { RunSlice } from "../../../core/events/event.js";
import { isObject, type JsonObject } from "../../../core/events/json.js";
import { sliceOf, withDefaults } from "../../../core/events/slice.js";
import { asId } from "../fields.js";
import { jsonAt, nameAt, unlessHidden } from "./attributes.js";

const VERSION_KEYS = ["gen_ai.agent.version", "langfuse.release", "service.version"];
const ENVIRONMENT_KEYS = ["deployment.environment.name", "deployment.environment", "langfuse.environment"];
const USER_KEYS = ["user.id", "enduser.id", "enduser.pseudo.id", "langfuse.user.id"];
const TAG_KEYS = ["tag.tags", "langfuse.trace.tags", "ai.telemetry.metadata.tags"];
const METADATA_KEY =
  /^(?:metadata|(?:ai\.telemetry|langfuse\.trace|langsmith)\.metadata|traceloop\.association\.properties)\.(.+)/;
/** These keys of the metadata have a field of their own, or are a framework's notes on a single step. */
const NO_TAG = /^(?:(?:user|session|thread)_?id$|(?:version|environment|tags)$|langgraph_|checkpoint_|ls_|lc_|_)/i;

/** The slice that the attributes of a span or a resource give, if any. */
export function sliceAt(attributes: JsonObject): RunSlice | undefined {
  const metadata = metadataAt(attributes);
  const names = [jsonAt(attributes, ...TAG_KEYS) ?? []].flat().flatMap((name) => asId(name) ?? []);
  const tags = [
    ...names.map((name) => [name, "true"]),
    ...Object.entries(metadata)
      .filter(([name, value]) => !NO_TAG.test(name) && typeof (unlessHidden(value) ?? {}) !== "object")
      .map(([name, value]) => [name, String(value)]),
  ];
  const user = nameAt(attributes, ...USER_KEYS) ?? nameAt(metadata, "user_id", "userId");
  const slice = sliceOf({
    version: nameAt(attributes, ...VERSION_KEYS) ?? nameAt(metadata, "version"),
    environment: nameAt(attributes, ...ENVIRONMENT_KEYS) ?? nameAt(metadata, "environment"),
    user: user === "unknown" ? undefined : user,
    tags: tags.length > 0 ? Object.fromEntries(tags) : undefined,
  });
  return Object.keys(slice).length > 0 ? slice : undefined;
}

/** OpenInference writes its metadata as one JSON text, and the others as an attribute for each key. */
function metadataAt(attributes: JsonObject): JsonObject {
  const whole = jsonAt(attributes, "metadata");
  const entries = isObject(whole) ? Object.entries(whole) : [];
  for (const [key, value] of Object.entries(attributes)) {
    const name = METADATA_KEY.exec(key)?.[1];
    if (name !== undefined) entries.push([name, value]);
  }
  return Object.fromEntries(entries);
}

/** Joins slices, of which the earlier count first. */
export function joinSlices(slices: readonly (RunSlice | undefined)[]): RunSlice | undefined {
  const given = slices.filter((slice) => slice !== undefined);
  return given.length === 0 ? undefined : given.reduce((own, other) => withDefaults(own, other));
}
