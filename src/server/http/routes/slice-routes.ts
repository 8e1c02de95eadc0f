import * as z from "zod/mini";
import { filterOf } from "../../../core/events/slice-filter.js";
import { paged } from "../answers.js";
import { Refusal } from "../refusal.js";
import { limit, PAGE, RANGE, rangeOf, SLICE, text, withCursor } from "../requests/queries.js";
import { agentComparison, agentSlices, sessionTurn } from "../slice-answers.js";
import { READ_ROUTE, type Route, route } from "./route.js";

const { version: _version, ...SHARED_BY_SIDES } = SLICE;

export const SLICE_ROUTES: Route[] = [
  route({
    ...READ_ROUTE,
    id: "getSlices",
    path: "/api/v1/agents/{agent}/slices",
    summary: "The versions, environments, users, models and tags of an agent's runs",
    answer: agentSlices,
    handle: ({ views, params }) => views.slices(params.agent),
  }),
  route({
    ...READ_ROUTE,
    id: "compareRuns",
    turn: "replay",
    path: "/api/v1/agents/{agent}/comparison",
    summary: "Whether an agent got worse between two versions or two periods",
    query: z.object({
      beforeVersion: text("the version before the change"),
      afterVersion: text("the version after the change"),
      beforeSince: RANGE.since,
      beforeUntil: RANGE.until,
      afterSince: RANGE.since,
      afterUntil: RANGE.until,
      ...SHARED_BY_SIDES,
    }),
    answer: agentComparison,
    async handle({ views, fleet, params: { agent }, query }) {
      // An unknown agent is the first thing to say, as on every other route.
      await views.agent(agent);
      const now = fleet.now();
      const sideOf = (side: "before" | "after") => {
        const range = rangeOf({ since: query[`${side}Since`], until: query[`${side}Until`] }, now);
        if ((range.since ?? 0) >= (range.until ?? Infinity)) {
          throw new Refusal("bad_request", `The parameter "${side}Since" must be earlier than "${side}Until".`);
        }
        return { ...filterOf(query), ...range, agent, version: query[`${side}Version`] };
      };
      const [before, after] = [sideOf("before"), sideOf("after")];
      const versionsDiffer = !!before.version && !!after.version && before.version !== after.version;
      const start = Math.max(before.since ?? 0, after.since ?? 0);
      if (!versionsDiffer && start < Math.min(before.until ?? Infinity, after.until ?? Infinity)) {
        const remedy = "Give two different versions, or two periods that do not overlap";
        throw new Refusal("bad_request", `A run could be on both sides. ${remedy}.`);
      }
      return views.comparison(before, after);
    },
  }),
  route({
    ...READ_ROUTE,
    id: "listTurns",
    path: "/api/v1/sessions/{agent}/{session}",
    summary: "The runs of a session, newest first, with what each was asked and answered",
    query: z.object({ ...PAGE, limit: limit(50) }),
    answer: paged(sessionTurn),
    handle: ({ views, params, query }) => withCursor(query.cursor, views.turns(params.agent, params.session, query)),
  }),
];
