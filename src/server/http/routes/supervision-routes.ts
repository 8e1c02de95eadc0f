import * as z from "zod/mini";
import type { JsonObject } from "../../../core/events/json.js";
import { number, processState, text } from "../answer-parts.js";
import { idempotencyKeyOf } from "../requests/headers.js";
import { readObject } from "../requests/process-bodies.js";
import { type Route, route } from "./route.js";

const ONE = "/api/v1/processes/{name}";

const SUMMARIES = {
  start: "Start a supervised process that is stopped or has failed",
  stop: "Stop a supervised process. Its queue is kept",
  restart: "Stop a supervised process if need be, and start it. A pause stays",
};

export const SUPERVISION_ROUTES: Route[] = [
  ...(["start", "stop", "restart"] as const).map((verb) =>
    route({
      id: `${verb}Process`,
      method: "POST",
      path: `${ONE}/${verb}`,
      needs: "admin",
      summary: SUMMARIES[verb],
      answer: z.object({ name: text, state: processState }),
      refusals: verb === "stop" ? ["conflict"] : ["conflict", "invalid_config"],
      async handle({ supervision, params: { name } }) {
        const process = await supervision.get(name, verb);
        await process[verb]();
        return { name, state: process.status().state };
      },
    }),
  ),
  route({
    id: "triggerProcess",
    method: "POST",
    path: `${ONE}/trigger`,
    needs: "admin",
    summary: "Queue a run of a supervised process. Answers once the trigger is stored",
    body: "Trigger",
    status: 202,
    answer: z.object({ name: text, trigger_id: text, queue_size: number }),
    headers: { "Idempotency-Key": "A repeat within 24 hours queues nothing, and gets the first answer" },
    refusals: ["conflict", "key_reused", "queue_full", "overloaded"],
    async handle(call) {
      const key = idempotencyKeyOf(call.incoming);
      const body = (await readObject(call, {})) as JsonObject;
      return call.fleet.whenThereIsRoom(() => call.supervision.trigger(call.params.name, body, key));
    },
  }),
];
