import * as z from "zod/mini";
import { accessInfo } from "../answers.js";
import { openApiDocument } from "../openapi.js";
import { CONFIG_ROUTES } from "./config-routes.js";
import { dashboardRoutes } from "./dashboard-routes.js";
import { FLEET_ROUTES } from "./fleet-routes.js";
import { INCIDENT_ROUTES } from "./incident-routes.js";
import { INGEST_ROUTES } from "./ingest-routes.js";
import { PROCESS_ROUTES } from "./process-routes.js";
import { READ_ROUTE, type Route, route } from "./route.js";
import { SLICE_ROUTES } from "./slice-routes.js";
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

const ACCESS = route({
  id: "getAccess",
  method: "GET",
  path: "/api/v1/access",
  needs: "anyone",
  summary: "Whether the server needs a token, and the role of the one given",
  answer: accessInfo,
  handle: ({ access, build, incoming }) => ({
    needsToken: access.roles.length > 0,
    role: access.roleOf(incoming.headers),
    ...build,
  }),
});

/** All that the listener of `--metrics-addr` serves. */
export const METRICS: Route = route({
  ...READ_ROUTE,
  id: "getMetrics",
  // A scrape that was refused would page someone.
  turn: undefined,
  path: "/metrics",
  summary: "Prometheus metrics",
  answer: ["text/plain"],
  handle: async ({ metrics }) =>
    new Response(await metrics.render(), { headers: { "content-type": metrics.contentType } }),
});

const OPENAPI = route({
  ...READ_ROUTE,
  id: "getOpenApi",
  path: "/api/v1/openapi.json",
  summary: "This document",
  answer: ["application/json"],
  handle: ({ fleet }) => Response.json(openApiDocument(ROUTES, fleet.rules)),
});

export const ROUTES: Route[] = [
  ...INGEST_ROUTES,
  ...FLEET_ROUTES,
  ...SLICE_ROUTES,
  ...INCIDENT_ROUTES,
  ...PROCESS_ROUTES,
  ...SUPERVISION_ROUTES,
  ...CONFIG_ROUTES,
  METRICS,
  HEALTH,
  ACCESS,
  OPENAPI,
  ...dashboardRoutes(),
];
