import * as z from "zod/mini";
import { CONFIG_ROUTES } from "./config-routes.js";
import { FLEET_ROUTES } from "./fleet-routes.js";
import { INGEST_ROUTES } from "./ingest-routes.js";
import { openApiDocument } from "./openapi.js";
import { PROCESS_ROUTES } from "./process-routes.js";
import { LOOK, type Route, route } from "./route.js";
import { sampleRequest } from "./sample-request.js";
import { SUPERVISION_ROUTES } from "./supervision-routes.js";

const HEALTH = route({
  id: "getServerHealth",
  method: "GET",
  path: "/api/v1/health",
  needs: "anyone",
  summary: "Whether the server is up and its store can be used",
  answer: z.object({ status: z.literal("ok") }),
  async handle({ fleet }) {
    await fleet.store.ping();
    return { status: "ok" as const };
  },
});

/** All that the listener of `--metrics-addr` serves. */
export const METRICS: Route = route({
  ...LOOK,
  id: "getMetrics",
  path: "/metrics",
  summary: "Prometheus metrics",
  answer: ["text/plain"],
  handle: async ({ metrics }) =>
    new Response(await metrics.render(), { headers: { "content-type": metrics.contentType } }),
});

const OPENAPI = route({
  ...LOOK,
  id: "getOpenApi",
  path: "/api/v1/openapi.json",
  summary: "This document",
  answer: ["application/json"],
  handle: ({ fleet }) => Response.json(openApiDocument(ROUTES, fleet.rules)),
});

const FRONT_PAGE = route({
  id: "getFrontPage",
  method: "GET",
  path: "/",
  needs: "anyone",
  summary: "What this is, and how to send an event",
  answer: ["text/plain"],
  handle({ access, fleet, incoming }) {
    const url = fleet.settings.server.publicUrl?.replace(/\/$/, "") ?? `http://${incoming.headers.host}`;
    return new Response(`Telltale, a health monitor for AI agents.

Send an event:
  ${sampleRequest(url, access.roles.length > 0)}

OpenTelemetry traces  ${url}/v1/traces
Scorecards            ${url}/agents/health
Findings              ${url}/api/v1/findings
Prometheus metrics    ${url}/metrics
The API               ${url}/api/v1/openapi.json
`);
  },
});

export const ROUTES: Route[] = [
  ...INGEST_ROUTES,
  ...FLEET_ROUTES,
  ...PROCESS_ROUTES,
  ...SUPERVISION_ROUTES,
  ...CONFIG_ROUTES,
  METRICS,
  HEALTH,
  OPENAPI,
  FRONT_PAGE,
];
