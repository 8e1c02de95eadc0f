import * as z from "zod/mini";
import { sameName } from "../../../core/config/respell.js";
import { excerpt } from "../../../core/events/excerpt.js";
import { isObject, type JsonObject, parseJson } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import { parseEvent } from "../../../core/events/parse-event.js";
import { messageOf } from "../../../core/events/printable.js";
import { bareName } from "../../../core/events/spelling.js";
import { Refusal } from "../refusal.js";
import type { Call } from "../routes/route.js";

const MAX_BYTES = 2 ** 20;
/** Whoever could set these could run code on the server, or send its keys elsewhere. */
const FORBIDDEN_KEYS = ["command", "handler", "module", "modulePath", "baseUrl", "apiKey", "execute", "env", "cwd"].map(
  bareName,
);
/** The keys of a definition that the API takes. Any other key must be a block of the config. */
export const DEPLOYABLE = [
  ...["model", "instructions", "maxSteps", "triggers", "concurrency", "runTimeout", "triggerDelivery"],
  ...["maxConsecutiveFailures", "restartPolicy", "maxRestarts", "journal"],
];

export const SUSPENSION = z.strictObject({ reason: z.nullish(z.string()) });

/** A JSON object, whatever the content type. `ifEmpty` makes it optional. */
export async function readObject(
  { bodies, fleet, incoming }: Call<never>,
  ifEmpty?: Record<string, unknown>,
): Promise<Record<string, unknown>> {
  const text = await bodies.readJsonText(incoming, MAX_BYTES);
  let body: unknown;
  try {
    body = text.trim() === "" ? ifEmpty : parseJson(text, fleet.settings.limits.maxDepth);
  } catch (error) {
    // The parser quotes the text around a mistake, which may be part of a secret.
    const cause = messageOf(error).replace(/, (?:\.\.\.)?".*$|^".*$/s, "");
    throw new Refusal("bad_request", `The body is not valid JSON${cause ? `: ${cause}` : "."}`);
  }
  if (!isObject(body)) throw new Refusal("bad_request", "The body must be a JSON object.");
  return body;
}

export function reasonIn(body: Record<string, unknown>): string | undefined {
  const { data } = SUSPENSION.safeParse(body);
  if (data === undefined) throw new Refusal("bad_request", 'The body may hold only "reason", which must be text.');
  return data.reason?.trim() || undefined;
}

/** Splits a body into the agent's name, the change to its config and, if it names a model, its definition. */
export function newProcessIn(
  body: Record<string, unknown>,
  limits: Limits,
): { name: string; change?: object; definition?: JsonObject & { name: string } } {
  const { name, ...rest } = body;
  const tools = Object.entries(rest).flatMap(([key, value]) =>
    sameName(key, "tools") && isObject(value) ? Object.values(value) : [],
  );
  const keys = [rest, ...tools].flatMap((block) => (isObject(block) ? Object.keys(block) : []));
  const forbidden = keys.find((key) => FORBIDDEN_KEYS.includes(bareName(key)));
  if (forbidden) refuse(`"${excerpt(forbidden, 60)}" can come only from a file or from code, never through the API.`);
  if (JSON.stringify(body).includes("${")) refuse("Environment references are expanded only in files.");
  const agent = typeof name === "string" ? parseEvent({ type: "heartbeat", agent: name }, limits).event?.agent : "";
  if (!agent) refuse(`"name" must be text of 1 to ${limits.maxNameLength} characters.`);

  const isDeployable = ([key]: [string, unknown]): boolean => DEPLOYABLE.some((each) => sameName(each, key));
  const own = Object.entries(rest).filter(isDeployable);
  const blocks = Object.entries(rest).filter((entry) => !isDeployable(entry));
  const change = blocks.length > 0 ? Object.fromEntries(blocks) : undefined;
  if (own[0] === undefined) return { name: agent, change };
  if (!own.some(([key]) => sameName(key, "model"))) {
    refuse(`"${excerpt(own[0][0], 60)}" belongs to a supervised process, which needs a "model".`);
  }
  return { name: agent, change, definition: { ...(Object.fromEntries(own) as JsonObject), name: agent } };
}

function refuse(message: string): never {
  throw new Refusal("invalid_config", message);
}
