import * as z from "zod/mini";
import type { IncidentAct } from "../../../core/engine/incidents/incident.js";
import type { IncidentInfo } from "../../../guard/client/incident-api.js";
import { actOnIncident } from "../../fleet/incidents/incident-acts.js";
import { paged } from "../answers.js";
import * as answers from "../incident-answers.js";
import { readAttribution, readSilenceRequest } from "../requests/incident-bodies.js";
import { listOf, PAGE, RANGE, rangeOf, text, withCursor } from "../requests/queries.js";
import { type Call, READ_ROUTE, type Route, route } from "./route.js";

const ONE = "/api/v1/incidents/{id}";
const SILENCES = "/api/v1/silences";
const ACT_ROUTE = { method: "POST", needs: "admin", body: "Attribution" } as const;
const agent = text("an agent's name");

export const INCIDENT_ROUTES: Route[] = [
  route({
    ...READ_ROUTE,
    id: "listIncidents",
    path: "/api/v1/incidents",
    summary: "Incidents, the last seen first",
    query: z.object({ agent, state: listOf("states", answers.INCIDENT_STATES), ...RANGE, ...PAGE }),
    answer: paged(answers.incident),
    handle: ({ views, fleet, query: { state: states, ...query } }) =>
      withCursor(query.cursor, views.incidents({ ...query, ...rangeOf(query, fleet.now()), states })),
  }),
  route({
    ...READ_ROUTE,
    id: "getIncident",
    path: ONE,
    summary: "An incident",
    answer: answers.incident,
    handle: ({ views, params }) => views.incident(params.id),
  }),
  route({
    ...ACT_ROUTE,
    id: "acknowledgeIncident",
    path: `${ONE}/acknowledge`,
    summary: "Say that someone is on an incident, which stops its reminders",
    answer: answers.incident,
    refusals: ["conflict"],
    handle: (call) => act("acknowledge", call),
  }),
  route({
    ...ACT_ROUTE,
    id: "resolveIncident",
    path: `${ONE}/resolve`,
    summary: "Resolve an incident. A further alarm opens it again",
    answer: answers.incident,
    handle: (call) => act("resolve", call),
  }),
  route({
    ...ACT_ROUTE,
    id: "markFalseAlarm",
    path: `${ONE}/false-alarm`,
    summary: "Resolve an incident as a false alarm, label its runs, and get a config change that would have avoided it",
    answer: answers.falseAlarm,
    async handle(call) {
      const incident = await act("falseAlarm", call);
      const suggestion = await call.reads.run("replay", call.outgoing, () => call.views.suggestion(incident.id));
      return { ...incident, suggestion };
    },
  }),
  route({
    ...READ_ROUTE,
    id: "getIncidentSuggestion",
    turn: "replay",
    path: `${ONE}/suggestion`,
    summary: "The narrowest config change that would have avoided an incident, with its preview",
    answer: answers.suggestion,
    handle: ({ views, params }) => views.suggestion(params.id),
  }),
  route({
    ...READ_ROUTE,
    id: "listLabels",
    path: "/api/v1/labels",
    summary: "The runs whose alarms were marked as false, newest first",
    query: z.object({ agent, ...PAGE }),
    answer: paged(answers.label),
    handle: ({ views, query }) => withCursor(query.cursor, views.labels(query)),
  }),
  route({
    ...READ_ROUTE,
    id: "listSilences",
    path: SILENCES,
    summary: "The silences in force, newest first",
    answer: z.object({ items: z.array(answers.silence) }),
    handle: async ({ fleet }) => ({ items: await fleet.silences.list() }),
  }),
  route({
    id: "createSilence",
    method: "POST",
    path: SILENCES,
    needs: "admin",
    summary: "Hold back the messages of an agent, a detector or a tool for a time",
    body: "NewSilence",
    status: 201,
    answer: answers.silence,
    refusals: ["conflict"],
    handle: async (call) => call.fleet.silences.create(await readSilenceRequest(call)),
  }),
  route({
    ...ACT_ROUTE,
    id: "endSilence",
    method: "DELETE",
    path: `${SILENCES}/{id}`,
    summary: "End a silence now",
    answer: answers.silence,
    handle: async (call) => call.fleet.silences.end(call.params.id, await readAttribution(call)),
  }),
];

async function act(name: IncidentAct, call: Call<"id">): Promise<IncidentInfo> {
  await actOnIncident(call.fleet, name, call.params.id, await readAttribution(call));
  return call.views.incident(call.params.id);
}
