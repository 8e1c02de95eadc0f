import * as z from "zod/mini";
import { excerpt } from "../events/excerpt.js";
import { isObject, parseJson } from "../events/json.js";
import type { Limits } from "../events/limits.js";
import { parseEvent } from "../events/parse-event.js";
import { messageOf } from "../events/printable.js";
import { bareName } from "../events/spelling.js";
import { textOf } from "./json-text.js";
import { Refusal } from "./refusal.js";
import type { Call } from "./route.js";

const MAX_BYTES = 2 ** 20;
/** Whoever could set these could run code on the server, or send its keys elsewhere. */
const NEVER = ["command", "handler", "module", "modulePath", "baseUrl", "env", "cwd"].map(bareName);
const SUPERVISED = [
  ...["model", "instructions", "triggers", "concurrency", "runTimeout", "triggerDelivery"],
  ...["maxConsecutiveFailures", "restartPolicy", "journal"],
].map(bareName);

export const SUSPENSION = z.strictObject({ reason: z.nullish(z.string()) });

/** A JSON object, whatever the content type. `ifEmpty` makes it optional. */
export async function readObject(
  { bodies, fleet, incoming }: Call<never>,
  ifEmpty?: Record<string, unknown>,
): Promise<Record<string, unknown>> {
  const text = textOf(await bodies.read(incoming, MAX_BYTES));
  let body: unknown;
  try {
    body = text.trim() === "" ? ifEmpty : parseJson(text, fleet.settings.limits.maxDepth);
  } catch (error) {
    throw new Refusal("bad_request", `The body is not valid JSON: ${messageOf(error)}`);
  }
  if (!isObject(body)) throw new Refusal("bad_request", "The body must be a JSON object.");
  return body;
}

export function reasonIn(body: Record<string, unknown>): string | undefined {
  const { data } = SUSPENSION.safeParse(body);
  if (data === undefined) throw new Refusal("bad_request", 'The body may hold only "reason", which must be text.');
  return data.reason?.trim() || undefined;
}

/** The name of an observed agent, as its events would spell it, and its config. */
export function newProcessIn(
  { name, ...change }: Record<string, unknown>,
  limits: Limits,
): { name: string; change?: object } {
  for (const key of Object.keys(change)) {
    const shown = `"${excerpt(key, 60)}"`;
    if (NEVER.includes(bareName(key)))
      refuse(`${shown} can come only from a file or from code, never through the API.`);
    if (SUPERVISED.includes(bareName(key))) {
      refuse(`${shown} belongs to a supervised process. The API registers observed agents, which run elsewhere.`);
    }
  }
  const agent = typeof name === "string" ? parseEvent({ type: "heartbeat", agent: name }, limits).event?.agent : "";
  if (!agent) refuse(`"name" must be text of 1 to ${limits.maxNameLength} characters.`);
  if (agent.includes("${")) refuse("Environment references are expanded only in the config file.");
  return { name: agent, change: Object.keys(change).length > 0 ? change : undefined };
}

function refuse(message: string): never {
  throw new Refusal("invalid_config", message);
}
