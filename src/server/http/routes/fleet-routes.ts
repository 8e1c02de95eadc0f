import * as z from "zod/mini";
import { excerpt } from "../../../core/events/excerpt.js";
import { detectorInfos } from "../../fleet/views/detector-infos.js";
import { deliveryInfo } from "../../notify/delivery-info.js";
import { DELIVERY_STATUSES, finding, RUN_STATUSES, SEVERITIES } from "../answer-parts.js";
import * as answers from "../answers.js";
import { Refusal } from "../refusal.js";
import {
  BUCKET,
  flag,
  limit,
  listOf,
  oneOf,
  PAGE,
  RANGE,
  rangeOf,
  repeated,
  SLICE,
  text,
  withCursor,
} from "../requests/queries.js";
import { READ_ROUTE, type Route, route } from "./route.js";

const agent = text("an agent's name");
const severity = listOf("severities", SEVERITIES);

export const FLEET_ROUTES: Route[] = [
  route({
    ...READ_ROUTE,
    id: "listAgents",
    path: "/api/v1/agents",
    summary: "One row for each agent, worst first",
    query: z.object({ agent: repeated("Only the agents of these names") }),
    answer: z.object({ agents: z.array(answers.agentSummary) }),
    handle: async ({ views, query }) => ({ agents: await views.agents(query.agent) }),
  }),
  route({
    ...READ_ROUTE,
    id: "listDetectors",
    path: "/api/v1/detectors",
    summary: "Every detector, with its advice and the config keys that tune it",
    answer: z.object({ detectors: z.array(answers.detectorInfo) }),
    handle: ({ fleet }) => ({ detectors: detectorInfos(fleet.rules.detectors) }),
  }),
  route({
    ...READ_ROUTE,
    id: "listFindings",
    path: "/api/v1/findings",
    summary: "Findings, newest first",
    query: z.object({
      agent,
      run: text("a run's id"),
      incident: text("an incident's id"),
      type: listOf("detector ids"),
      severity,
      ...SLICE,
      ...RANGE,
      ...PAGE,
    }),
    answer: answers.paged(finding),
    handle: ({ views, fleet, query: { type: types, severity: severities, ...query } }) =>
      withCursor(query.cursor, views.findings({ ...query, ...rangeOf(query, fleet.now()), types, severities })),
  }),
  route({
    ...READ_ROUTE,
    id: "listRuns",
    path: "/api/v1/runs",
    summary: "Runs, newest first. The severity is that of a run's worst finding",
    query: z.object({
      agent,
      session: text("a session's id"),
      parent: text("a run's id"),
      status: listOf("statuses", RUN_STATUSES),
      severity,
      ...SLICE,
      ...RANGE,
      ...PAGE,
    }),
    answer: answers.paged(answers.runInfo),
    handle: ({ views, fleet, query: { status: statuses, severity: worst, ...query } }) =>
      withCursor(query.cursor, views.runs({ ...query, ...rangeOf(query, fleet.now()), statuses, worst })),
  }),
  route({
    ...READ_ROUTE,
    id: "getRun",
    path: "/api/v1/runs/{agent}/{run}",
    summary: "A run with its findings and a page of its timeline, oldest first",
    query: z.object({ ...PAGE, limit: limit(500), facts: flag() }),
    answer: answers.runDetail,
    handle: ({ views, params, query }) => withCursor(query.cursor, views.run(params.agent, params.run, query)),
  }),
  route({
    ...READ_ROUTE,
    id: "getRunReport",
    turn: "replay",
    path: "/api/v1/runs/{agent}/{run}/report",
    summary: "The forensic report of a run, by default in Markdown",
    query: z.object({ format: oneOf("markdown", "html") }),
    answer: ["text/markdown", "text/html"],
    async handle({ views, params, query: { format = "markdown" } }) {
      const report = await views.runReport(params.agent, params.run, { format });
      return new Response(report, { headers: { "content-type": `text/${format}; charset=utf-8` } });
    },
  }),
  route({
    ...READ_ROUTE,
    id: "exportRun",
    turn: "replay",
    path: "/api/v1/runs/{agent}/{run}/events",
    summary: "A run and its subagents as events that a scan reads, one a line",
    answer: ["application/x-ndjson"],
    refusals: ["bad_request"],
    async handle({ views, params }) {
      const events = await views.runExport(params.agent, params.run);
      return new Response(events, { headers: { "content-type": "application/x-ndjson; charset=utf-8" } });
    },
  }),
  route({
    ...READ_ROUTE,
    id: "getStats",
    path: "/api/v1/stats",
    summary: "Counts of findings and runs, and with a bucket of findings over time",
    query: z.object({ agent, type: listOf("detector ids"), ...SLICE, ...RANGE, bucket: BUCKET }),
    answer: answers.fleetStats,
    handle: ({ views, fleet, query: { type: types, bucket, ...query } }) =>
      views.stats({ ...query, ...rangeOf(query, fleet.now()), types }, bucket),
  }),
  route({
    ...READ_ROUTE,
    id: "listNotifications",
    path: "/api/v1/notifications",
    summary: "Notifications, newest first, with who was told and why not",
    query: z.object({ agent, type: listOf("event types"), status: oneOf(...DELIVERY_STATUSES), ...RANGE, ...PAGE }),
    answer: answers.paged(answers.notification),
    handle: ({ views, fleet, query: { type: types, ...query } }) =>
      withCursor(query.cursor, views.notifications({ ...query, ...rangeOf(query, fleet.now()), types })),
  }),
  route({
    id: "retryDelivery",
    method: "POST",
    path: "/api/v1/notifications/deliveries/{id}/retry",
    needs: "admin",
    summary: "Send a pending or dead delivery now, and give it as that try left it",
    answer: answers.delivery,
    refusals: ["conflict"],
    async handle({ fleet, deliverer, params: { id } }) {
      const wasTried = await deliverer.retry(id);
      const delivery = await fleet.store.getDelivery(id);
      if (delivery === undefined) throw new Refusal("not_found", `There is no delivery "${excerpt(id, 100)}".`);
      if (wasTried) return deliveryInfo(delivery);
      throw new Refusal("conflict", `The delivery was ${delivery.status}. Only a pending or dead one can be retried.`);
    },
  }),
  route({
    ...READ_ROUTE,
    id: "streamNotices",
    turn: undefined,
    path: "/api/v1/stream",
    summary: "Server-sent events: each notice under its type, and `agents` with the names of those that changed",
    answer: ["text/event-stream"],
    refusals: ["bad_request", "overloaded"],
    handle: ({ streams, incoming, outgoing }) => streams.open(incoming, outgoing),
  }),
  route({
    ...READ_ROUTE,
    id: "listScorecards",
    path: "/agents/health",
    summary: "Every agent's scorecard, worst first",
    answer: z.array(answers.scorecard),
    handle: ({ views }) => views.scorecards(),
  }),
  route({
    ...READ_ROUTE,
    id: "getScorecard",
    path: "/agents/{id}/health",
    summary: "An agent's scorecard",
    answer: answers.scorecard,
    handle: ({ views, params }) => views.scorecard(params.id),
  }),
  route({
    ...READ_ROUTE,
    id: "getScoreHistory",
    path: "/agents/{id}/health/history",
    summary: "The newest points of an agent's scores, oldest first",
    query: z.object({ ...RANGE, limit: limit(500) }),
    answer: answers.scoreHistory,
    handle: ({ views, fleet, params, query }) =>
      views.scoreHistory(params.id, { ...query, ...rangeOf(query, fleet.now()) }),
  }),
  route({
    ...READ_ROUTE,
    id: "getProgress",
    path: "/agents/{id}/progress",
    summary: "Whether an agent is getting anywhere",
    answer: answers.progress,
    handle: ({ views, params }) => views.progress(params.id),
  }),
];
