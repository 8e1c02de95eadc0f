import { parseDuration } from "../../../src/core/events/duration.js";
import type { ComparisonQuery } from "../../../src/guard/client/queries.js";
import type { AgentSlices } from "../../../src/guard/client/slice-api.js";

export const PERIODS = ["1h", "24h", "7d", "14d"];

/** What is compared. With `at`, the periods lie on each side of that time. Otherwise the later one ends now. */
export type Sides = { by: "version"; before: string; after: string } | { by: "period"; period: string; at?: string };

/** By default they are the two versions that were used last, or else the last two days. */
export function sidesIn(query: URLSearchParams, { version }: AgentSlices): Sides {
  const versions = version.values.map(({ value }) => value);
  if (query.get("by") === "period" || versions.length < 2) {
    const at = query.get("at") ?? "";
    const period = PERIODS.find((each) => each === query.get("period")) ?? "24h";
    return { by: "period", period, at: Number.isNaN(Date.parse(at)) ? undefined : at };
  }
  const after = query.get("after") || (versions[0] ?? "");
  return { by: "version", before: query.get("before") || (versions.find((each) => each !== after) ?? ""), after };
}

export function queryOf(sides: Sides): ComparisonQuery {
  if (sides.by === "version") return { beforeVersion: sides.before, afterVersion: sides.after };
  const { period, at } = sides;
  const seconds = parseDuration(period) ?? 0;
  if (at === undefined) return { beforeSince: `${2 * seconds}s`, beforeUntil: period, afterSince: period };
  const moment = (periods: number): Date => new Date(Date.parse(at) + periods * seconds * 1000);
  return { beforeSince: moment(-1), beforeUntil: moment(0), afterSince: moment(0), afterUntil: moment(1) };
}
