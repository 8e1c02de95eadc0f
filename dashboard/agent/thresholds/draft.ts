import { formatDuration, parseDuration } from "../../../src/core/events/duration.js";
import { isObject } from "../../../src/core/events/json.js";
import type { DetectorOption } from "../../../src/guard/client/api.js";
import type { ConfigChange } from "../../../src/guard/client/queries.js";

/** One setting of the form. */
export interface Field {
  /** Its keys in the config, joined by dots. */
  path: string;
  label: string;
  description: string;
  kind: DetectorOption["kind"] | "choice";
  choices?: readonly string[];
  /** What holds where the settings say nothing. */
  fallback?: unknown;
  /** It acts on the clock, the scores or what follows a finding, none of which a replay shows. */
  isBeyondReplay?: boolean;
}

/** What was typed, by path. `null` takes an override away. */
export type Draft = Readonly<Record<string, string | null>>;

export function valueAt(config: unknown, path: string): unknown {
  return path
    .split(".")
    .reduce((block, key) => (isObject(block) && Object.hasOwn(block, key) ? block[key] : undefined), config);
}

/** A value as it stands in its control. */
export function textOf({ kind }: Pick<Field, "kind">, value: unknown): string {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.join("\n");
  if (kind !== "duration" || typeof value !== "number") return String(value);
  const short = formatDuration(value);
  return parseDuration(short) === value ? short : `${value}s`;
}

/** What cannot be read is passed on as typed, so that the server says what is wrong with it. */
function readValue({ kind }: Field, text: string): unknown {
  if (kind === "flag") return text === "true";
  if (kind === "list") return text.split("\n").flatMap((word) => word.trim() || []);
  if (kind === "duration") return parseDuration(text) ?? text;
  const isNumeric = kind === "count" || kind === "number";
  return isNumeric && text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function textInForce(field: Field, settings: unknown): string {
  return textOf(field, valueAt(settings, field.path) ?? field.fallback);
}

/** The values that would really change, by path: not those typed back to what holds, nor resets of nothing. */
export function editsOf(
  draft: Draft,
  fields: readonly Field[],
  { settings, overrides }: { settings: unknown; overrides: unknown },
): Map<string, unknown> {
  const edits = new Map<string, unknown>();
  for (const field of fields) {
    const text = draft[field.path];
    if (text === undefined) continue;
    const isOverridden = valueAt(overrides, field.path) !== undefined;
    if (text === null || (text.trim() === "" && field.kind !== "list" && isOverridden)) {
      if (isOverridden) edits.set(field.path, null);
      continue;
    }
    const value = readValue(field, text);
    if (textOf(field, value) !== textInForce(field, settings)) edits.set(field.path, value);
  }
  return edits;
}

export function changeOf(edits: ReadonlyMap<string, unknown>): ConfigChange {
  const change: Record<string, unknown> = {};
  for (const [path, value] of edits) {
    const keys = path.split(".");
    let block = change;
    for (const key of keys.slice(0, -1)) {
      if (!Object.hasOwn(block, key)) block[key] = {};
      block = block[key] as Record<string, unknown>;
    }
    block[keys.at(-1) ?? path] = value;
  }
  return change;
}

/** Every value of a config with its path. An emptied block has none. */
export function leavesOf(config: unknown, prefix = ""): [path: string, value: unknown][] {
  if (!isObject(config)) return prefix === "" ? [] : [[prefix, config]];
  return Object.entries(config).flatMap(([key, value]) => leavesOf(value, prefix === "" ? key : `${prefix}.${key}`));
}

/** The server refuses a config with one line for each mistake, which begins with its path. */
export function mistakesIn(message: string): Map<string, string> {
  return new Map(
    message.split("\n").flatMap((line) => {
      const [, path, rule] = /^([\w.]+) (must .*)$/.exec(line) ?? [];
      return path && rule ? [[path, `It ${rule}.`] as const] : [];
    }),
  );
}
