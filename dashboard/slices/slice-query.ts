import { SINGLE_FIELDS, type SliceFilter } from "../../src/core/events/slice-filter.js";
import type { AgentSlices } from "../../src/guard/client/slice-api.js";
import { api } from "../data/session.js";
import { type Data, useData } from "../data/use-data.js";
import type { Query } from "../routing/route.js";

export const NO_SLICE: Query = { version: "", environment: "", user: "", model: "", tag: "" };

export function sliceIn(query: URLSearchParams): SliceFilter {
  const single = Object.fromEntries(SINGLE_FIELDS.map((field) => [field, query.get(field) || undefined]));
  return { ...single, tag: query.getAll("tag").filter(Boolean) };
}

/** Values are listed for one agent at a time, so there are none without an agent. */
export function useSlices(agent: string | undefined): Data<AgentSlices | undefined> {
  const load = async (): Promise<AgentSlices | undefined> => (agent ? api().getSlices(agent) : undefined);
  return useData(["slices", agent], load, { live: agent !== undefined && { agent }, restMs: 10_000 });
}
