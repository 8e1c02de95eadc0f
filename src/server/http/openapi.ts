import { STATUS_CODES } from "node:http";
import * as z from "zod/mini";
import type { AgentRules } from "../fleet/agent-rules.js";
import { NAMED } from "./answer-parts.js";
import { type RefusalCode, STATUS_OF } from "./refusal.js";
import { bodySchemas, COMPONENTS, type JsonSchema, reference } from "./requests/body-schemas.js";
import type { Route } from "./routes/route.js";

const PATH_PARAMETER = /\{(\w+)\}/g;
const BINARY: JsonSchema = { type: "string", contentMediaType: "application/octet-stream" };

/** The OpenAPI 3.1 document of the routes. */
export function openApiDocument(routes: readonly Route[], rules: AgentRules): object {
  // In one registry, an answer refers to the named schemas in it and does not repeat them.
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of NAMED) registry.add(schema, { id });
  const answerOf = ({ id, answer }: Route): JsonSchema | undefined => {
    if (answer === undefined) return undefined;
    if (Array.isArray(answer)) return Object.fromEntries(answer.map((type) => [type, {}]));
    const name = registry.get(answer)?.id ?? `${id.charAt(0).toUpperCase()}${id.slice(1)}Answer`;
    registry.add(answer, { id: name });
    return json(reference(name));
  };
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route, answerOf(route)) };
  }
  // In input mode, objects allow extra fields, which later versions may add.
  const { schemas } = z.toJSONSchema(registry, { io: "input", uri: (id) => COMPONENTS + id });
  const all = Object.entries<JsonSchema>({ ...schemas, ...bodySchemas(rules) });
  return {
    openapi: "3.1.0",
    info: { title: "Telltale", version: "1", description: "The HTTP API of a health monitor for AI agents." },
    paths,
    components: {
      schemas: Object.fromEntries(all.map(([name, { $id, $schema, ...schema }]) => [name, schema])),
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "Needed once the server has any." } },
    },
  };
}

function operation(route: Route, answer: JsonSchema | undefined): object {
  const { id, summary, needs, body, status = 200, intake } = route;
  const refused =
    intake === "otlp" ? { "application/x-protobuf": {}, "application/json": {} } : json(reference("Error"));
  const responses = [
    { status, content: answer },
    ...refusalsOf(route).map((code) => ({ status: STATUS_OF[code], content: refused })),
  ];
  const otherForm = intake === "otlp" ? "application/x-protobuf" : intake && "application/x-ndjson";
  return {
    operationId: id,
    summary,
    security: needs === "anyone" ? [] : [{ token: [needs] }],
    parameters: parametersOf(route),
    requestBody: body && {
      required: body !== "Suspension" && body !== "Attribution",
      content: { ...json(reference(body)), ...(otherForm && { [otherForm]: { schema: BINARY } }) },
    },
    responses: Object.fromEntries(
      responses.map(({ status, content }) => [status, { description: STATUS_CODES[status], content }]),
    ),
  };
}

function parametersOf({ path, query, headers = {} }: Route): object[] {
  const inPath = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query ? (z.toJSONSchema(query, { io: "input" }).properties ?? {}) : {});
  const inHeaders = Object.entries(headers).map(([name, description]) => ({
    name,
    in: "header",
    description,
    schema: { type: "string" },
  }));
  return [...inPath, ...inQuery.map(([name, schema]) => ({ name, in: "query", schema })), ...inHeaders];
}

function refusalsOf({ path, query, body, needs, turn, refusals = [] }: Route): RefusalCode[] {
  const codes: RefusalCode[] = ["forbidden", "unavailable", ...refusals];
  if (needs !== "anyone") codes.push("unauthorized");
  if (path.includes("{")) codes.push("not_found");
  if (query || body) codes.push("bad_request");
  if (turn) codes.push("overloaded");
  if (body) codes.push("timeout", "too_large", "unsupported_media_type", "overloaded");
  return codes;
}

function json(schema: JsonSchema): JsonSchema {
  return { "application/json": { schema } };
}
