import * as z from "zod/mini";
import { parseDuration } from "../../../core/events/duration.js";
import { excerpt } from "../../../core/events/excerpt.js";
import { parseTag, TAG_RULE } from "../../../core/events/slice-filter.js";
import { readBoolean, readNumber } from "../../../core/events/spelling.js";
import { parseTime } from "../../../core/events/time.js";
import type { TimeRange } from "../../store/store.js";
import { Refusal } from "../refusal.js";

/** Gives a time in Unix milliseconds. It takes the current time, since the parameter may be an age. */
type Moment = (now: number) => number;
type Parameter<Value> = z.ZodMiniOptional<z.ZodMiniType<Value>>;

const MAX_LIMIT = 1000;
const MAX_LISTED = 100;

/** A parameter whose text `read` turns into a value, or into undefined if it is not what `rule` says. */
function parameter<Value>(rule: string, read: (text: string) => Value | undefined): Parameter<Value> {
  const written = z
    .string()
    .check(z.refine((text) => read(text) !== undefined, { error: `must be ${rule}` }))
    .check(z.describe(`${rule.charAt(0).toUpperCase()}${rule.slice(1)}.`));
  return z.optional(
    z.pipe(
      written,
      z.transform((text) => read(text) as Value),
    ),
  );
}

export const text = (rule: string): Parameter<string> => parameter(rule, (given) => given);
export const flag = (): Parameter<boolean> => parameter("true or false", readBoolean);

export function oneOf<const Word extends string>(...words: Word[]): Parameter<Word> {
  return parameter(`one of ${words.join(", ")}`, (given) => words.find((word) => word === given));
}

/** If no words are given, any word is accepted. */
export function listOf<const Word extends string = string>(what: string, words?: readonly Word[]): Parameter<Word[]> {
  return parameter(`${what}${words ? ` (${words.join(", ")})` : ""}, separated by commas`, (given) => {
    const items = given.split(",").map((item) => item.trim() as Word);
    return items.length <= MAX_LISTED && items.every((item) => words?.includes(item) ?? item) ? items : undefined;
  });
}

/** A parameter that is given once for each value, since a name may hold a comma. */
export function repeated(what: string): Parameter<string[]> {
  const error = `may be given at most ${MAX_LISTED} times`;
  return z.optional(z.array(z.string()).check(z.maxLength(MAX_LISTED, error), z.describe(`${what}. It ${error}.`)));
}

export function limit(usual: number): z.ZodMiniType<number> {
  const error = `must be a whole number from 1 to ${MAX_LIMIT}`;
  return z._default(
    z.coerce.number({ error }).check(z.int({ error }), z.gte(1, error), z.lte(MAX_LIMIT, error)),
    usual,
  );
}

export const PAGE = { limit: limit(100), cursor: text("the nextCursor of the page before") };

const MAX_TAGS = 20;

export const SLICE = {
  version: text("a version"),
  environment: text("an environment"),
  user: text("a user"),
  model: text("a model's name"),
  tag: z.optional(
    z
      .array(z.string().check(z.refine((tag) => parseTag(tag) !== undefined, `must be ${TAG_RULE}`)))
      .check(
        z.maxLength(MAX_TAGS, `may be given at most ${MAX_TAGS} times`),
        z.describe(`Only runs with each of these: ${TAG_RULE}.`),
      ),
  ),
};

export const BUCKET = parameter("a duration of at least 1m, such as 1h", (given) => {
  const milliseconds = Math.round((parseDuration(given) ?? 0) * 1000);
  return milliseconds >= 60_000 && Number.isSafeInteger(milliseconds) ? milliseconds : undefined;
});

const MOMENT = parameter("a time such as 2026-03-01T12:00:00Z, or an age such as 24h", (given): Moment | undefined => {
  const age = readNumber(given) === undefined ? parseDuration(given) : undefined;
  if (age !== undefined) return (now) => Math.max(0, Math.round(now - age * 1000));
  // The + of a zone arrives as a space unless the sender encoded it.
  const time = parseTime(given.replace(/^(\d{4}-\d\d-\d\dT[\d:.]+) (?=\d\d:?\d\d$)/, "$1+"));
  return time === undefined ? undefined : () => time;
});

export const RANGE = { since: MOMENT, until: MOMENT };

export function rangeOf(
  { since, until }: { since?: Moment; until?: Moment },
  now: number,
): Record<keyof TimeRange, number | undefined> {
  return { since: since?.(now), until: until?.(now) };
}

const LISTS = ["type", "severity", "status", "state"];

/** An empty parameter is an absent one. An unknown one is refused, since a misspelt filter would match everything. */
export function readQuery(schema: z.ZodMiniObject, given: URLSearchParams): unknown {
  const known = Object.keys(schema.shape);
  const written: Record<string, string | string[]> = {};
  for (const name of new Set(given.keys())) {
    const values = given.getAll(name).filter((value) => value !== "");
    if (!known.includes(name)) refuse(name, `is not known here; there are ${known.join(", ")}`);
    if (values.length === 0) continue;
    const isRepeated = takesArray(schema.shape[name]);
    if (values.length > 1 && !isRepeated && !LISTS.includes(name)) refuse(name, "may be given only once");
    written[name] = isRepeated ? [...new Set(values)] : values.join(",");
  }
  const { data, error } = schema.safeParse(written);
  for (const { path, message } of error?.issues ?? []) {
    const name = String(path[0]);
    const value = path.length > 1 ? written[name]?.[Number(path[1])] : written[name];
    refuse(name, typeof value === "string" ? `${message}, not "${excerpt(value, 60)}"` : message);
  }
  return data;
}

function takesArray(parameter: unknown): boolean {
  return parameter instanceof z.ZodMiniOptional && parameter.def.innerType instanceof z.ZodMiniArray;
}

/** Only the store can check a cursor. It throws a `RangeError` for a bad one, which becomes a 400 here. */
export async function withCursor<Page>(cursor: string | undefined, page: Promise<Page>): Promise<Page> {
  try {
    return await page;
  } catch (error) {
    if (cursor !== undefined && error instanceof RangeError) refuse("cursor", "must be a nextCursor, unchanged");
    throw error;
  }
}

function refuse(name: string, rule: string): never {
  throw new Refusal("bad_request", `The parameter "${excerpt(name, 60)}" ${rule}.`);
}
