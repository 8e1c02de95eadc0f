import type { IncomingMessage } from "node:http";
import { isObject, type Json } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import { EventBodyError, parseEventBody } from "../../../traces/readers/input/event-body.js";
import { Refusal } from "../refusal.js";
import type { BodyReader } from "./body-reader.js";
import { COST } from "./request-memory.js";

/** The events of a request, with the memory that they take until they are stored. */
export async function readEventBatch(
  bodies: BodyReader,
  request: IncomingMessage,
  limits: Limits,
): Promise<(Json | Error)[]> {
  try {
    const inputs = parseEventBody(await bodies.readJsonText(request), limits);
    const agents = new Set(inputs.map((input) => (isObject(input) ? input.agent : undefined)));
    bodies.memory.claim(request, inputs.length * COST.item + agents.size * COST.agent);
    return inputs;
  } catch (error) {
    throw error instanceof EventBodyError ? new Refusal(error.code, error.message) : error;
  }
}
