import * as z from "zod/mini";
import { jsonObject, text } from "../answer-parts.js";
import * as answers from "../answers.js";
import { readObject } from "../requests/process-bodies.js";
import { type Call, READ_ROUTE, type Route, route } from "./route.js";

const ONE = "/api/v1/processes/{name}";
const config = z.object({ name: text, settings: jsonObject, overrides: jsonObject });

export const CONFIG_ROUTES: Route[] = [
  route({
    id: "updateHealth",
    method: "PATCH",
    path: `${ONE}/health`,
    needs: "admin",
    summary: "Change an agent's health block at once",
    body: "HealthChange",
    answer: z.object({ name: text, health_updated: z.literal(true), effective_from: z.literal("immediate") }),
    refusals: ["invalid_config"],
    async handle(call) {
      const { name } = call.params;
      await call.fleet.configure(name, { health: await readObject(call) });
      return { name, health_updated: true, effective_from: "immediate" } as const;
    },
  }),
  route({
    ...READ_ROUTE,
    id: "getConfig",
    path: `${ONE}/config`,
    summary: "An agent's settings in force, and those of them that came through the API",
    answer: config,
    handle: configOf,
  }),
  route({
    id: "updateConfig",
    method: "PATCH",
    path: `${ONE}/config`,
    needs: "admin",
    summary: "Change an agent's config at once. The change outranks the file until it is reset",
    body: "ConfigChange",
    answer: config,
    refusals: ["invalid_config"],
    async handle(call) {
      await call.fleet.configure(call.params.name, await readObject(call));
      return configOf(call);
    },
  }),
  route({
    id: "resetConfig",
    method: "DELETE",
    path: `${ONE}/config`,
    needs: "admin",
    summary: "Go back to the config file",
    answer: config,
    async handle(call) {
      await call.fleet.resetConfig(call.params.name);
      return configOf(call);
    },
  }),
  route({
    id: "previewConfig",
    method: "POST",
    path: `${ONE}/config/preview`,
    needs: "admin",
    summary: "Replay an agent's recent runs under a change, without making it",
    body: "ConfigChange",
    answer: answers.configPreview,
    refusals: ["invalid_config"],
    async handle(call) {
      const change = await readObject(call);
      return call.reads.run("replay", call.outgoing, () => call.views.preview(call.params.name, change));
    },
  }),
];

async function configOf({ views, params: { name } }: Call<"name">): Promise<z.infer<typeof config>> {
  return { name, ...(await views.config(name)) };
}
