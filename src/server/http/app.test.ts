import Sqlite from "better-sqlite3";
import { afterEach, expect, test, vi } from "vitest";
import { agent, request as exportOf } from "../../../test/otlp-spans.js";
import { serve } from "../../../test/serve.js";
import { Fleet } from "../fleet/fleet.js";
import { FleetError } from "../fleet/fleet-error.js";
import { SpanIntake } from "../fleet/spans/span-intake.js";
import { FleetViews } from "../fleet/views/views.js";
import { createLogger } from "./logger.js";
import { sampleRequest } from "./sample-request.js";

const EVENT = ["POST", "/api/v1/events", { type: "heartbeat" }] as const;
const SPANS = ["POST", "/v1/traces", exportOf(agent([1, 0, 0, 9], "a"))] as const;

afterEach(() => void vi.restoreAllMocks());

test("the greeting's sample request sends an event", async () => {
  const { request, url } = await serve();
  const sample = sampleRequest(url, false);
  expect(sample).toContain(`curl ${url}/api/v1/events -d`);
  expect((await request("POST", "/api/v1/events/", /-d '(.*)'/.exec(sample)?.[1])).body.accepted).toBe(1);
});

test("an unknown path is 404, and a wrong method 405", async () => {
  const { request } = await serve();
  expect(await request("GET", "/api/v2/runs")).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
  const { status, headers, body } = await request("PUT", "/api/v1/processes/a/config");
  expect([status, headers.get("allow"), body.error.code]).toEqual([
    405,
    "GET, HEAD, PATCH, DELETE",
    "method_not_allowed",
  ]);
  expect(await request("HEAD", "/api/v1/health")).toMatchObject({ status: 200, text: "" });
});

test("while the store cannot be written, senders are told to come back; then it recovers", async () => {
  const { request, database } = await serve();
  const all = () => Promise.all([request(...EVENT), request(...SPANS), request("GET", "/api/v1/health")]);
  const other = new Sqlite(database);
  await expect.poll(() => other.exec("begin immediate").inTransaction, { timeout: 20_000 }).toBe(true);
  const refused = await all().finally(() => other.close());
  expect(refused.map(({ status, headers }) => `${status} ${headers.get("retry-after")}`)).toEqual(
    Array(3).fill("503 3"),
  );
  expect(refused.map(({ text }) => text).join()).not.toContain(database);
  expect((await all()).map(({ status }) => status)).toEqual([200, 200, 200]);
  expect((await request("GET", "/metrics")).text).toContain('telltale_server_refusals_total{reason="store"} 3');
});

test.each([
  ["overload", new FleetError("overloaded", "Too many."), 429],
  ["a fault of our own", new TypeError("undefined is no function"), 503],
])("on %s, both ways in get an answer that senders retry", async (_, error, expected) => {
  const { request } = await serve();
  vi.spyOn(Fleet.prototype, "ingest").mockRejectedValue(error);
  vi.spyOn(SpanIntake.prototype, "accept").mockRejectedValue(error);
  for (const { status, headers } of [await request(...EVENT), await request(...SPANS)]) {
    expect([status, headers.has("retry-after")]).toEqual([expected, true]);
  }
});

test("elsewhere a fault is 500, and its cause is in the log alone", async () => {
  let log = "";
  const { request } = await serve({}, { logger: createLogger("info", { write: (line) => (log += line) }) });
  vi.spyOn(FleetViews.prototype, "scorecards").mockRejectedValue(new TypeError("a private detail"));
  const { status, body } = await request("GET", "/agents/health");
  expect([status, body]).toEqual([
    500,
    { error: { code: "internal", message: expect.not.stringContaining("private") } },
  ]);
  expect(JSON.parse(log)).toMatchObject({ level: "error", path: "/agents/health", cause: "a private detail" });
});
