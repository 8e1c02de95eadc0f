import { sql } from "kysely";
import type { Finding } from "../../../core/events/finding.js";
import { type FindingFilter, MAX_COUNTS, type Page, type PageQuery, type Store } from "../store.js";
import type { Queries } from "../tables.js";
import { fromBody, fromText, toNullableText, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { matches, readPage, sourceOf, type TimedSelection } from "./selection.js";
import { inSlice } from "./slice-selection.js";

export function saveFindings(
  queries: Queries,
  findings: readonly Finding[],
  receivedAt: number,
  isDoubted?: (time: number) => boolean,
): Promise<void> {
  const rows = findings.map((finding) => {
    const time = Date.parse(finding.time ?? "");
    return {
      agent: toText(finding.agent),
      id: toText(finding.id),
      run: toNullableText(finding.run),
      type: toText(finding.type),
      severity: finding.severity,
      incident: toNullableText(finding.incident),
      found_at: Number.isNaN(time) || isDoubted?.(time) ? receivedAt : time,
      received_at: receivedAt,
      body: JSON.stringify(finding),
    };
  });
  return insertRows(queries, "findings", rows, { replaceBy: ["agent", "id"], keep: ["found_at"] });
}

export async function deleteFindings(queries: Queries, agent: string, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    await queries.deleteFrom("findings").where("agent", "=", toText(agent)).where("id", "=", toText(id)).execute();
  }
}

export async function listFindings(queries: Queries, query: FindingFilter & PageQuery): Promise<Page<Finding>> {
  const page = await readPage(queries, await selectFindings(queries, query), query);
  return { ...page, items: page.items.map(({ body }) => fromBody(body)) };
}

export async function countFindings(
  queries: Queries,
  filter: FindingFilter,
  bucketMs?: number,
): ReturnType<Store["countFindings"]> {
  if (bucketMs !== undefined && !(bucketMs > 0 && Number.isFinite(bucketMs))) {
    throw new RangeError(`A bucket must last more than 0 ms, and not for ever, but ${bucketMs} was given.`);
  }
  const bucket = bucketMs === undefined ? sql<number>`0` : sql<number>`floor(found_at / ${bucketMs})`;
  const selection = await selectFindings(queries, filter);
  const rows = await queries
    .selectFrom(sourceOf(selection))
    .select([bucket.as("bucket"), "type", "severity", queries.fn.countAll().as("count")])
    .where(matches(selection))
    .groupBy(["bucket", "type", "severity"])
    .orderBy("bucket")
    .orderBy("type")
    .orderBy("severity")
    .limit(MAX_COUNTS + 1)
    .execute();
  return rows.map(({ bucket, type, severity, count }) => ({
    type: fromText(type),
    severity,
    ...(bucketMs !== undefined && { time: bucket * bucketMs }),
    count: Number(count),
  }));
}

function selectFindings(queries: Queries, filter: FindingFilter): Promise<TimedSelection<"findings">> {
  const { agent, run, incident, types, severities, ...range } = filter;
  const anyOf = { type: types, severity: severities };
  const narrow = { run, incident };
  return inSlice(queries, { table: "findings", equal: { agent }, narrow, anyOf, time: "found_at", range }, filter);
}
