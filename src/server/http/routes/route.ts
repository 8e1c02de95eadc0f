import type { HttpBindings } from "@hono/node-server";
import type * as z from "zod/mini";
import type { AccessInfo } from "../../../guard/client/api.js";
import type { Fleet } from "../../fleet/fleet.js";
import type { Supervision } from "../../fleet/processes/supervision.js";
import type { SpanIntake } from "../../fleet/spans/span-intake.js";
import type { FleetViews } from "../../fleet/views/views.js";
import type { ServerMetrics } from "../../metrics/server-metrics.js";
import type { Deliverer } from "../../notify/deliverer.js";
import type { Access, Permission } from "../access.js";
import type { NoticeStreams } from "../notice-streams.js";
import type { ReadKind, ReadTurns } from "../read-turns.js";
import type { RefusalCode } from "../refusal.js";
import type { RefusalLog } from "../refusal-log.js";
import type { BodyReader } from "../requests/body-reader.js";

/** The version of the program that is serving, and whether it is the demo. */
export type BuildInfo = Pick<AccessInfo, "version" | "demo">;

/** The parts of a running server. */
export interface Services {
  build: BuildInfo;
  access: Access;
  bodies: BodyReader;
  reads: ReadTurns;
  refusals: RefusalLog;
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
  /** The optional request headers that it reads, each with its description. */
  headers?: Record<string, string>;
  /** The name of the body's schema in the OpenAPI document. */
  body?:
    | "Events"
    | "OtlpRequest"
    | "NewProcess"
    | "Suspension"
    | "Trigger"
    | "HealthChange"
    | "ConfigChange"
    | "Attribution"
    | "NewSilence";
  /** The status of a success. Default 200. */
  status?: 201 | 202 | 204;
  /** The schema of a JSON answer, or the media types of any other. */
  answer?: z.ZodMiniType<Answer> | string[];
  /** The errors that the route can give, besides those implied by its path, query, body and token. */
  refusals?: RefusalCode[];
  /** Marks a route that takes telemetry. It answers 503 instead of 500, because senders drop their data on a 500. */
  intake?: "events" | "otlp";
  /**
   * Marks a route that waits for a turn among the reads of its kind. A route with a body takes its turn itself, once the
   * body has come, or a slow sender would hold the turn.
   */
  turn?: ReadKind;
  handle(call: Call<ParamsOf<Path>, Query>): Promise<NoInfer<Answer> | Response> | NoInfer<Answer> | Response;
}

/** Checks a handler against its path, its query and its answer. */
export function route<Path extends string, Query = undefined, Answer = undefined>(
  definition: Route<Path, Query, Answer>,
): Route {
  return definition;
}

/** The fields that all read-only routes share. */
export const READ_ROUTE = { method: "GET", needs: "read", turn: "page" } as const;
