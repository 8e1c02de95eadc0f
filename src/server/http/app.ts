import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { excerpt } from "../../core/events/excerpt.js";
import type { ApiError } from "../../guard/client/api.js";
import { fromPathName } from "../../guard/client/path-names.js";
import { otlpEncodingOf, statusAnswer } from "./otlp-answers.js";
import { Refusal } from "./refusal.js";
import { readQuery } from "./requests/queries.js";
import type { Route, Services } from "./routes/route.js";

type Environment = { Bindings: HttpBindings };

const HEADERS = Object.entries({
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  // The HTML report has a style sheet of its own and nothing else.
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
});

/** Serves the routes: checks the caller and the query, and turns every failure into an answer. */
export function createApp(routes: readonly Route[], services: Services): Hono<Environment> {
  const { access, bodies, fleet, metrics, reads, refusals } = services;

  async function attempt(context: Context<Environment>, route: Route): Promise<Response> {
    access.check(context.env.incoming.headers, route.needs);
    const query = route.query && readQuery(route.query, new URL(context.req.url).searchParams);
    const names = Object.entries<string>(context.req.param()).map(([key, part]) => [key, fromPathName(part)]);
    const handle = async (): Promise<Response> => {
      const answer = await route.handle({ params: Object.fromEntries(names), query, ...context.env, ...services });
      return answer instanceof Response ? answer : Response.json(answer, { status: route.status });
    };
    return route.turn ? reads.run(route.turn, context.env.outgoing, handle) : handle();
  }

  function refuse({ req: request }: Context<Environment>, error: unknown, intake: Route["intake"]): Response {
    const { method, path } = request;
    const refusal = refusals.note(error, { method, path }, intake !== undefined);
    const { code, message, status, headers } = refusal;
    if (intake !== "otlp") return Response.json({ error: { code, message } } satisfies ApiError, { status, headers });
    return statusAnswer(otlpEncodingOf(request.header("content-type")) ?? "application/json", refusal);
  }

  async function respond(context: Context<Environment>, route: Route): Promise<Response> {
    const started = performance.now();
    for (const [name, value] of HEADERS) context.env.outgoing.setHeader(name, value);
    const response = await attempt(context, route).catch((error) => refuse(context, error, route.intake));
    if (route.method !== "GET") bodies.release(context.env.incoming, context.env.outgoing);
    const ms = performance.now() - started;
    if (route.intake && response.status < 300) metrics.observeIngest(ms / 1000);
    // The route's pattern is logged, because the URL as it was sent could hold a token.
    const fields = { method: context.req.method, route: route.path, status: response.status, ms: Math.round(ms) };
    fleet.log.debug(fields, "request");
    return response;
  }

  const app = new Hono<Environment>({ strict: false });
  const pattern = (path: string): string => path.replace(/\{(\w+)\}/g, ":$1");
  for (const route of routes) app.on(route.method, pattern(route.path), (context) => respond(context, route));
  for (const path of new Set(routes.map((route) => route.path))) {
    const siblings = routes.filter((route) => route.path === path);
    const allow = siblings.flatMap(({ method }) => (method === "GET" ? [method, "HEAD"] : method)).join(", ");
    const refusal = new Refusal("method_not_allowed", `${path} takes only ${allow}.`, { allow });
    app.all(pattern(path), (context) => respond(context, { ...refusing(path, refusal), intake: siblings[0]?.intake }));
  }
  app.notFound((context) => {
    const message = `There is nothing at ${excerpt(context.req.path, 100)}. A slash in a name must be written %2F.`;
    return respond(context, refusing("*", new Refusal("not_found", message)));
  });
  return app;
}

function refusing(path: string, refusal: Refusal): Route {
  return { id: refusal.code, method: "GET", path, needs: "anyone", summary: "", handle: () => Promise.reject(refusal) };
}
