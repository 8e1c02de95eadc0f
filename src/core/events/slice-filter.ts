import type { RunSlice } from "./event.js";
import { label, withheldLabel } from "./slice.js";

/** Chooses the runs that have all of these values. */
export interface SliceFilter {
  version?: string;
  environment?: string;
  user?: string;
  model?: string;
  /** Each is `name=value`, or only the name of a tag that was given in a list. */
  tag?: readonly string[];
}

export type SlicedRun = RunSlice & { model?: string };

/** A field and its value. A tag's field is its name after `TAG_PREFIX`. */
export type SliceValue = [field: string, value: string];

export const SINGLE_FIELDS = ["version", "environment", "user", "model"] as const;
export const TAG_PREFIX = "tag ";
export const TAG_RULE = "a tag such as plan=pro, or only its name";

/** Undefined if the name or the value is empty. */
export function parseTag(text: string): [name: string, value: string] | undefined {
  const [, name, value = "true"] = /^([^=]+)(?:=(.+))?$/s.exec(text) ?? [];
  return name === undefined ? undefined : [name, value];
}

export function formatTag(name: string, value: string): string {
  return value === "true" ? name : `${name}=${value}`;
}

export function valuesOfRun(run: SlicedRun): SliceValue[] {
  const tags = Object.entries(run.tags ?? {}).map(([name, value]): SliceValue => [TAG_PREFIX + name, value]);
  return [...singleValues(run), ...tags].filter(([, value]) => value !== "");
}

/** The values are masked and cut as a run's are, so that they can equal them. */
export function valuesOfFilter(filter: SliceFilter): SliceValue[] {
  const tags = (filter.tag ?? []).map((text): SliceValue => {
    const [name, value] = parseTag(text) ?? [text, ""];
    return [TAG_PREFIX + label(name), value];
  });
  return [...singleValues(filter), ...tags].map(([field, value]) => [field, label(value)]);
}

/** What a value is looked up by. It is the same for a user or a tag that `capture: none` has hashed. */
export function lookupKey([field, value]: SliceValue): string {
  return field === "user" || field.startsWith(TAG_PREFIX) ? withheldLabel(value) : value;
}

export function isInSlice(run: SlicedRun, filter: SliceFilter): boolean {
  return valuesOfFilter(filter).every((wanted) =>
    valuesOfRun(run).some((own) => own[0] === wanted[0] && lookupKey(own) === lookupKey(wanted)),
  );
}

/** Such as `version "2" and tag plan "pro"`. It is empty for a filter that chooses every run. */
export function describeFilter(filter: SliceFilter): string {
  return valuesOfFilter(filter)
    .map(([field, value]) => `${field} "${value}"`)
    .join(" and ");
}

/** The fields of a filter that the object has, and no others. */
export function filterOf({ version, environment, user, model, tag }: SliceFilter): SliceFilter {
  return { version, environment, user, model, tag };
}

function singleValues(holder: Omit<SliceFilter, "tag">): SliceValue[] {
  return SINGLE_FIELDS.flatMap((field): SliceValue[] => (holder[field] === undefined ? [] : [[field, holder[field]]]));
}
