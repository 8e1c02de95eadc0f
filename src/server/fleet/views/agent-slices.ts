import { TAG_PREFIX } from "../../../core/events/slice-filter.js";
import { formatTime } from "../../../core/events/time.js";
import type { AgentSlices, FieldValues } from "../../../guard/client/slice-api.js";
import { TAG_NAMES } from "../../store/rows/slice-rows.js";
import type { Store } from "../../store/store.js";

const MAX_VALUES = 100;
const MAX_TAGS = 20;

/** Each tag has a bound of its own, so that one with a new value for every run crowds out no other. */
export async function agentSlices(store: Store, agent: string): Promise<AgentSlices> {
  const valuesOf = async (field: string, limit = MAX_VALUES): Promise<FieldValues> => {
    const rows = await store.listSliceValues(agent, field, limit + 1);
    const values = rows.slice(0, limit).map(({ value, seenAt }) => ({ value, lastSeenAt: formatTime(seenAt) }));
    return { values, truncated: rows.length > limit || undefined };
  };
  const names = await valuesOf(TAG_NAMES, MAX_TAGS);
  const tags: AgentSlices["tags"] = [];
  for (const name of names.values.map(({ value }) => value).sort()) {
    tags.push({ name, ...(await valuesOf(TAG_PREFIX + name)) });
  }
  return {
    version: await valuesOf("version"),
    environment: await valuesOf("environment"),
    user: await valuesOf("user"),
    model: await valuesOf("model"),
    tags,
    truncated: names.truncated,
  };
}
