import { once } from "node:events";
import { Client, compressionAlgorithms, credentials, Metadata, status } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { expect, onTestFinished, test, vi } from "vitest";
import { agent, request as exportOf, span } from "../../../../test/otlp-spans.js";
import { serve } from "../../../../test/serve.js";
import { OTLP_SCHEMA } from "../../../traces/readers/otlp/protobuf.js";
import { FleetError } from "../../fleet/fleet-error.js";
import { SpanIntake } from "../../fleet/spans/span-intake.js";
import { StoreError } from "../../store/store.js";
import { grpcPortOf } from "../address.js";

const TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";
const METRICS = "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export";
const { root } = protobuf.parse(`${OTLP_SCHEMA}
  message Partial { optional int64 rejected = 1; optional string error_message = 2; }
  message Response { optional Partial partial_success = 1; }
  message Any { optional string type_url = 1; optional bytes value = 2; }
  message RpcStatus { optional int32 code = 1; optional string message = 2; repeated Any details = 3; }
  message Duration { optional int64 seconds = 1; }
  message RetryInfo { optional Duration retry_delay = 1; }`);
const decoded = (name, bytes) => root.lookupType(name).toObject(root.lookupType(name).decode(bytes), { longs: Number });
const encoded = (name, value) =>
  Buffer.from(root.lookupType(name).encode(root.lookupType(name).fromObject(value)).finish());
const asIs = (bytes) => bytes;
const RUN = encoded("Request", exportOf(agent([1, 0, 0, 9], "traced")));

async function serveGrpc({ server = {}, ...config }: object = {}, channel = {}) {
  const served = await serve({ ...config, server: { grpcPort: 0, spanHold: 0, ...server } });
  const options = { "grpc.enable_http_proxy": 0, ...channel };
  const client = new Client(new URL(served.server.grpcUrl).host, credentials.createInsecure(), options);
  onTestFinished(() => client.close());
  function send(path: string, message: Buffer, token?: string) {
    const metadata = new Metadata();
    if (token) metadata.set("authorization", `Bearer ${token}`);
    return new Promise((resolve) =>
      client.makeUnaryRequest(path, asIs, asIs, message, metadata, (error, answer) =>
        resolve(error ?? { code: status.OK, ...decoded("Response", answer) }),
      ),
    );
  }
  return { ...served, client, send };
}

test("gRPC is on 4317 only beside 4318, unless a port is given", async () => {
  expect([4318, 5000, 0].map((port) => grpcPortOf({ port }))).toEqual([4317, undefined, undefined]);
  expect([4318, 5000].map((port) => grpcPortOf({ port, grpcPort: 0 }))).toEqual([0, 0]);
  expect((await serve()).server.grpcUrl).toBeUndefined();
});

test("a port that is taken is a warning, and the server goes on", async () => {
  const grpcPort = Number(new URL((await serve()).url).port);
  const logger = { debug() {}, info() {}, warn: vi.fn(), error: vi.fn() };
  const { server, request } = await serve({ server: { grpcPort } }, { logger });
  expect(logger.warn.mock.calls).toEqual([[{}, expect.stringMatching(/gRPC is off.*already in use.*--grpc-port/)]]);
  expect([server.grpcUrl, (await request("GET", "/api/v1/health")).status]).toEqual([undefined, 200]);
});

test("spans become a run, gzipped too, and a bad one is rejected alone", async () => {
  const { send, request } = await serveGrpc({}, { "grpc.default_compression_algorithm": compressionAlgorithms.gzip });
  const body = exportOf(agent([1, 0, 0, 9], "traced"), span([3, 1, 1, 2], {}, { spanId: "" }));
  expect(await send(TRACES, encoded("Request", body))).toEqual({
    code: status.OK,
    partialSuccess: { rejected: 1, errorMessage: expect.stringContaining("spanId") },
  });
  const runs = async () => (await request("GET", "/api/v1/runs")).body.items;
  await expect.poll(runs, { timeout: 20_000 }).toMatchObject([{ agent: "traced", status: "ok" }]);
});

test("logs go to the intake, and metrics and empty exports succeed without a word", async () => {
  const { send, request } = await serveGrpc();
  const logs = { resourceLogs: [{ scopeLogs: [{ logRecords: [{ eventName: "page.viewed" }] }] }] };
  expect(await send(LOGS, encoded("LogsRequest", logs))).toEqual({ code: status.OK });
  expect((await request("GET", "/metrics")).text).toContain('telltale_server_spans_total{outcome="dropped"} 1\n');
  expect(await send(METRICS, RUN)).toEqual({ code: status.OK });
  for (const path of [TRACES, LOGS, METRICS]) expect(await send(path, Buffer.alloc(0))).toEqual({ code: status.OK });
});

test("every service needs the ingest token, and without tokens a local name", async () => {
  const { send } = await serveGrpc({ server: { tokens: { ingest: "send", read: "look" } } });
  for (const path of [TRACES, LOGS, METRICS]) {
    const answers = await Promise.all(
      [undefined, "wrong", "look", "send"].map((token) => send(path, Buffer.alloc(0), token)),
    );
    expect(answers.map(({ code }) => status[code])).toEqual([
      "UNAUTHENTICATED",
      "UNAUTHENTICATED",
      "PERMISSION_DENIED",
      "OK",
    ]);
  }
  const renamed = await serveGrpc({}, { "grpc.default_authority": "telltale.example" });
  expect(await renamed.send(TRACES, RUN)).toMatchObject({ code: status.PERMISSION_DENIED });
});

test.each(["identity", "gzip"])("a message that is too large (%s) or is no OTLP is refused for good", async (name) => {
  const channel = { "grpc.default_compression_algorithm": compressionAlgorithms[name] };
  const { send, request } = await serveGrpc({ limits: { maxLineBytes: 1000 } }, channel);
  const answers = [await send(TRACES, Buffer.alloc(1001)), await send(TRACES, Buffer.of(0x0a, 0x7f))];
  expect(answers.map(({ code }) => status[code])).toEqual(["RESOURCE_EXHAUSTED", "INVALID_ARGUMENT"]);
  expect(answers.flatMap(({ metadata }) => metadata.get("grpc-status-details-bin"))).toEqual([]);
  expect(answers[0].details).toContain("limits.maxLineBytes");
  expect((await request("GET", "/metrics")).text).toContain('telltale_server_refusals_total{reason="too_large"} 1\n');
});

test.each([
  [new FleetError("overloaded", "Too many batches."), 1],
  [new StoreError("The disk is full."), 3],
])("a server that cannot take spans now says when to send them again: %s", async (error, seconds) => {
  const { send } = await serveGrpc();
  const accept = vi.spyOn(SpanIntake.prototype, "accept").mockRejectedValueOnce(error);
  onTestFinished(() => accept.mockRestore());
  const { code, metadata } = await send(TRACES, RUN);
  const [hint] = metadata.get("google.rpc.retryinfo-bin");
  expect([code, decoded("RetryInfo", hint)]).toEqual([status.UNAVAILABLE, { retryDelay: { seconds } }]);
  expect(decoded("RpcStatus", metadata.get("grpc-status-details-bin")[0])).toMatchObject({
    code,
    details: [{ typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: hint }],
  });
  expect(await send(TRACES, RUN)).toEqual({ code: status.OK });
});

test("a burst waits for its turns, which senders that send nothing cannot keep", async () => {
  const { send, client } = await serveGrpc({ limits: { maxLineBytes: 2 ** 28 } });
  const silent = [1, 2].map(() => client.makeClientStreamRequest(TRACES, asIs, asIs, () => {}));
  const turnedAway = Promise.race(silent.map((call) => once(call, "status")));
  const answers = await Promise.all(Array.from({ length: 30 }, () => send(METRICS, RUN)));
  expect(await turnedAway).toMatchObject([{ code: status.UNAVAILABLE }]);
  expect(answers).toEqual(answers.map(() => ({ code: status.OK })));
  for (const call of silent) call.cancel();
}, 30_000);

test("closing finishes a call in flight, and then ends the listener", async () => {
  const { send, server } = await serveGrpc();
  let closed: Promise<void> | undefined;
  const accept = vi.spyOn(SpanIntake.prototype, "accept").mockImplementationOnce(function (...given) {
    closed = server.close();
    return this.accept(...given);
  });
  onTestFinished(() => accept.mockRestore());
  expect(await send(TRACES, RUN)).toEqual({ code: status.OK });
  await closed;
  expect(await send(TRACES, RUN)).toMatchObject({ code: status.UNAVAILABLE });
});
