import * as z from "zod/mini";
import { ingestAnswer } from "../answers.js";
import { readEventBatch } from "../requests/event-batch.js";
import { senderOf } from "../requests/headers.js";
import { flag } from "../requests/queries.js";
import { acceptExport } from "./otlp-export.js";
import { type Route, route } from "./route.js";

const SENT_AT = {
  "Telltale-Sent-At": "The time of sending, by the clock that gave the times. It tells a backlog from a wrong clock",
};

const EXPORT_HEADERS = {
  ...SENT_AT,
  "Telltale-Agent": "With Telltale-Run: the supervised process whose program is exporting, percent-encoded",
  "Telltale-Run": "The run of that process",
};

const OTLP = {
  method: "POST",
  needs: "ingest",
  intake: "otlp",
  body: "OtlpRequest",
  answer: ["application/x-protobuf", "application/json"],
} satisfies Partial<Route>;

export const INGEST_ROUTES: Route[] = [
  route({
    id: "sendEvents",
    method: "POST",
    path: "/api/v1/events",
    needs: "ingest",
    intake: "events",
    summary:
      "Send events. A bad one is rejected alone. With import=true, which needs the admin token, they page nobody",
    query: z.object({ import: flag() }),
    headers: SENT_AT,
    body: "Events",
    answer: ingestAnswer,
    async handle({ access, bodies, fleet, metrics, incoming, query }) {
      if (query.import) access.check(incoming.headers, "admin");
      const inputs = await readEventBatch(bodies, incoming, fleet.settings.limits);
      const answer = await fleet.ingest(inputs, { imported: query.import, sender: senderOf(incoming) });
      metrics.countEvents("accepted", answer.accepted);
      metrics.countEvents("duplicate", answer.duplicate);
      metrics.countEvents("rejected", answer.rejected.length);
      return answer;
    },
  }),
  route({
    ...OTLP,
    id: "exportTraces",
    path: "/v1/traces",
    summary: "Send OpenTelemetry spans (OTLP/HTTP)",
    headers: EXPORT_HEADERS,
    handle: (call) => acceptExport(call, "traces"),
  }),
  route({
    ...OTLP,
    id: "exportLogs",
    path: "/v1/logs",
    summary: "Send OpenTelemetry log records (OTLP/HTTP)",
    headers: EXPORT_HEADERS,
    handle: (call) => acceptExport(call, "logs"),
  }),
  route({
    ...OTLP,
    id: "exportMetrics",
    path: "/v1/metrics",
    summary: "Metrics are accepted and dropped, so that exporters report no errors",
    handle: (call) => acceptExport(call, "metrics"),
  }),
];
