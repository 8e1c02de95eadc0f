import { parseDuration } from "../../src/core/events/duration.js";
import type { Severity } from "../../src/core/events/finding.js";
import { readNumber } from "../../src/core/events/spelling.js";
import { parseTime } from "../../src/core/events/time.js";
import type { FleetStats } from "../../src/guard/client/api.js";
import type { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { type FindingsFilter, SEVERITIES } from "./findings-filter.js";

export interface FindingCounts {
  /** The start of each bucket, the empty ones included. */
  times: number[];
  bucketMs: number;
  bySeverity: Record<Severity, number[]>;
  total: number;

  /** Of the agent, the slice and the time alone, so that every type can still be chosen. */
  byType: FleetStats["byType"];
}

type Client = Pick<OrchestrationClient, "getStats">;

const MINUTE_MS = 60_000;
const BUCKET_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10_080];
const MAX_BUCKETS = 72;

export async function loadCounts(client: Client, filter: FindingsFilter, now: number): Promise<FindingCounts> {
  const { type, severity, ...scope } = filter;
  const [from, to] = await spanOf(client, scope, now);
  const bucketMs = bucketFor(to - from);
  const bucket = `${bucketMs / MINUTE_MS}m`;
  const stats = await client.getStats({ ...scope, bucket });
  const { overTime = [] } = type.length > 0 ? await client.getStats({ ...scope, type, bucket }) : stats;

  const first = Math.floor(from / bucketMs);
  const length = Math.max(1, Math.ceil(to / bucketMs) - first);
  const times = Array.from({ length }, (_, index) => (first + index) * bucketMs);
  const bySeverity = { high: times.map(() => 0), medium: times.map(() => 0), low: times.map(() => 0) };
  let total = 0;
  for (const mark of overTime) {
    // The server's clock is not the browser's, so a finding may lie just outside the span.
    const at = Math.min(Math.max(0, Math.floor(Date.parse(mark.time) / bucketMs) - first), length - 1);
    for (const level of severity.length > 0 ? severity : SEVERITIES) {
      const count = mark.bySeverity[level];
      bySeverity[level][at] = (bySeverity[level][at] ?? 0) + count;
      total += count;
    }
  }
  return { times, bucketMs, bySeverity, total, byType: stats.byType };
}

/** An open end is drawn in to the findings: the start always, and the end if they stopped long ago, as imports do. */
async function spanOf(
  client: Client,
  scope: Omit<FindingsFilter, "type" | "severity">,
  now: number,
): Promise<[number, number]> {
  const from = momentOf(scope.since, now);
  const to = momentOf(scope.until, now);
  if (from !== undefined) return [from, to ?? now];
  const hour = 60 * MINUTE_MS;
  const { overTime = [] } = await client.getStats({ ...scope, bucket: "1h" });
  const first = Date.parse(overTime[0]?.time ?? "") || (to ?? now) - hour;
  const last = (Date.parse(overTime.at(-1)?.time ?? "") || first) + hour;
  const end = to ?? (now - last > last - first ? last : Math.max(now, last - hour + 1));
  return [Math.min(first, end - hour / 2), end];
}

/** As the server reads `since` and `until`. */
export function momentOf(given: string | undefined, now: number): number | undefined {
  if (given === undefined) return undefined;
  const age = readNumber(given) === undefined ? parseDuration(given) : undefined;
  return age === undefined ? parseTime(given) : Math.max(0, now - age * 1000);
}

function bucketFor(spanMs: number): number {
  const least = spanMs / MINUTE_MS / MAX_BUCKETS;
  return (BUCKET_MINUTES.find((minutes) => minutes >= least) ?? Math.ceil(least / 10_080) * 10_080) * MINUTE_MS;
}
