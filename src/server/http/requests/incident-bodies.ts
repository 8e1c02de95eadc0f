import * as z from "zod/mini";
import type { Attribution } from "../../../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../../../core/engine/incidents/silence-request.js";
import { excerpt } from "../../../core/events/excerpt.js";
import { Refusal } from "../refusal.js";
import type { Call } from "../routes/route.js";
import { readObject } from "./process-bodies.js";

function optionalText(maxLength: number): z.ZodMiniType<string | null | undefined> {
  const error = `must be text of at most ${maxLength} characters`;
  return z.nullish(z.string({ error }).check(z.maxLength(maxLength, error)));
}

const pattern = z.optional(z.string({ error: "must be a name, or a pattern with * and ?" }));

export const ATTRIBUTION = z.strictObject({ by: optionalText(100), note: optionalText(500) });

export const NEW_SILENCE = z.strictObject({
  agent: pattern,
  detector: pattern,
  tool: pattern,
  for: z.union([z.string(), z.number()], { error: "must be a duration such as 30m or 2h" }),
  reason: z.string({ error: "must be text that says why" }),
  by: optionalText(100),
});

export async function readAttribution(call: Call<never>): Promise<Attribution> {
  const { by, note } = checked(ATTRIBUTION, await readObject(call, {}));
  return { by: by?.trim() || undefined, note: note?.trim() || undefined };
}

export async function readSilenceRequest(call: Call<never>): Promise<SilenceRequest> {
  const request = checked(NEW_SILENCE, await readObject(call));
  return { ...request, by: request.by?.trim() || undefined } as SilenceRequest;
}

/** An unknown key is refused, since a silence with a misspelt `tool` would cover more than was meant. */
function checked<Body>(schema: z.ZodMiniObject & z.ZodMiniType<Body>, body: Record<string, unknown>): Body {
  const known = Object.keys(schema.shape);
  const unknown = Object.keys(body).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new Refusal("bad_request", `"${excerpt(unknown, 60)}" is not known here; there are ${known.join(", ")}.`);
  }
  const { data, error } = z.safeParse<z.ZodMiniType<Body>>(schema, body);
  if (!error) return data;
  throw new Refusal(
    "bad_request",
    error.issues.map(({ path, message }) => `"${path.join(".")}" ${message}.`).join(" "),
  );
}
