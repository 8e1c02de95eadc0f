import type { HttpBindings } from "@hono/node-server";
import type * as z from "zod/mini";
import type { AccessInfo } from "../../../guard/client/api.js";
import type { Fleet } from "../../fleet/fleet.js";
import type { Supervision } from "../../fleet/processes/supervision.js";
import type { SpanIntake } from "../../fleet/span-intake.js";
import type { FleetViews } from "../../fleet/views/views.js";
import type { ServerMetrics } from "../../metrics/server-metrics.js";
import type { Deliverer } from "../../notify/deliverer.js";
import type { Access, Permission } from "../access.js";
import type { NoticeStreams } from "../notice-streams.js";
import type { RefusalCode } from "../refusal.js";
import type { BodyReader } from "../requests/body-reader.js";

/** Which program is serving. */
export type Edition = Pick<AccessInfo, "version" | "demo">;

/** The parts of a running server. */
export interface Services {
  edition: Edition;
  access: Access;
  bodies: BodyReader;
  fleet: Fleet;
  views: FleetViews;
  supervision: Supervision;
  spans: SpanIntake;
  metrics: ServerMetrics;
  deliverer: Deliverer;
  streams: NoticeStreams;
}

/** The names in braces in a path. */
type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Params extends string = string, Query = unknown> extends Services, HttpBindings {
  params: Record<Params, string>;
  query: Query;
}

/** One operation. The router, the checks and the OpenAPI document are all made from it. */
export interface Route<Path extends string = string, Query = unknown, Answer = unknown> {
  /** The `operationId`. */
  id: string;
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: Path;
  needs: Permission;
  summary: string;
  query?: z.ZodMiniObject & z.ZodMiniType<Query>;
  /** The name of the body's schema in the OpenAPI document. */
  body?: "Events" | "OtlpRequest" | "NewProcess" | "Suspension" | "Trigger" | "HealthChange" | "ConfigChange";
  /** Of a success; default 200. */
  status?: 201 | 202 | 204;
  /** The schema of a JSON answer, or the media types of any other. */
  answer?: z.ZodMiniType<Answer> | string[];
  /** Beyond those that follow from the path, the query, the body and the token. */
  refusals?: RefusalCode[];
  /** A route that takes telemetry never answers 500, on which senders drop their data. */
  intake?: "events" | "otlp";
  handle(call: Call<ParamsOf<Path>, Query>): Promise<NoInfer<Answer> | Response> | NoInfer<Answer> | Response;
}

/** Checks a handler against its path, its query and its answer. */
export function route<Path extends string, Query = undefined, Answer = undefined>(
  definition: Route<Path, Query, Answer>,
): Route {
  return definition;
}

/** What every route that only shows something has. */
export const LOOK = { method: "GET", needs: "read" } as const;
