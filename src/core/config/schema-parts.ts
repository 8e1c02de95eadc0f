import * as z from "zod/mini";
import { parseDuration } from "../events/duration.js";

export type Schema = z.ZodMiniType;

/** A schema for each key of a settings block, so that the compiler notices when the two drift apart. */
export type Shape<Block> = Record<keyof NonNullable<Block>, Schema>;

/** The default upper limit of a count, so that no window grows without bound. */
const MAX_WINDOW = 10_000;

/** This pattern is only a hint for editors. `parseDuration` decides what is valid. */
const DURATION = String.raw`^\s*\d+(\.\d+)?\s*$|^(\s*\d+(\.\d+)?\s*(ms|s(ec(ond)?s?)?|m(in(ute)?s?)?|h((ou)?rs?)?|d(ays?)?|w(eeks?)?))+\s*$`;

export function described(schema: Schema, description: string): Schema {
  return schema.check(z.describe(description));
}

export function block<Block>(shape: Shape<Block>): Schema {
  const optional = Object.entries<Schema>(shape).map(([key, schema]) => [key, z.optional(schema)]);
  return z.strictObject(Object.fromEntries(optional));
}

export function count(min: number, max = MAX_WINDOW): Schema {
  const error = `must be a whole number ${max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`}`;
  return z.int({ error }).check(z.gte(min, { error }), z.lte(max, { error }));
}

export function between(min: number, max: number): Schema {
  const error = `must be a number from ${min} to ${max}`;
  return z.number({ error }).check(z.gte(min, { error }), z.lte(max, { error }));
}

export function choice(...words: [string, ...string[]]): Schema {
  return z.enum(words, { error: `must be one of ${words.join(", ")}` });
}

export function duration(minSeconds = 0): Schema {
  const error = `must be a duration${minSeconds > 0 ? ` of at least ${minSeconds}s,` : ""} such as 90s, 10m or 1h30m, or a number of seconds`;
  const written = z
    .union([z.number().check(z.meta({ minimum: minSeconds })), z.string().check(z.meta({ pattern: DURATION }))], {
      error,
    })
    .check(z.refine((value) => (parseDuration(value) ?? -1) >= minSeconds, { error }));
  return z.pipe(
    written,
    z.transform((value) => parseDuration(value)),
  );
}

export const flag = (): Schema => z.boolean({ error: "must be true or false" });
export const text = (): Schema => z.string({ error: "must be text" });
export const words = (): Schema => z.array(text(), { error: "must be a list" });
export const amount = (min: number): Schema => count(min, Number.MAX_SAFE_INTEGER);
export const action = (): Schema => choice("log", "pause", "escalate");
export const dollars = (): Schema =>
  z.number({ error: "must be a number" }).check(z.gte(0, { error: "must not be negative" }));

export const httpUrl = (): Schema => z.url({ protocol: /^https?$/, error: "must be an http or https URL" });

export function matching(pattern: RegExp, error: string): Schema {
  return z.string({ error }).check(z.regex(pattern, { error }));
}
