import { readFileSync } from "node:fs";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import protobuf from "protobufjs";
import { expect, test } from "vitest";
import { agent, request as exportOf, span } from "../../../../test/otlp-spans.js";
import { serve } from "../../../../test/serve.js";

const PROTOBUF = { "content-type": "application/x-protobuf" };
const { root } = protobuf.parse(`syntax = "proto3";
  message Status { int32 code = 1; string message = 2; }
  message Partial { int64 rejected_spans = 1; string error_message = 2; }
  message Response { Partial partial_success = 1; }`);
const decoded = (name: string, bytes: Uint8Array) =>
  root.lookupType(name).toObject(root.lookupType(name).decode(bytes), { longs: Number });

test.each([
  ["protobuf", "none", ProtobufExporter],
  ["protobuf", "gzip", ProtobufExporter],
  ["JSON", "none", JsonExporter],
  ["JSON", "gzip", JsonExporter],
])("the official %s exporter's spans become a run, with compression %s", async (_, compression, Exporter) => {
  const { url, request } = await serve({ server: { spanHold: 0, tokens: { ingest: "send", read: "look" } } });
  const exporter = new Exporter({ url: `${url}/v1/traces`, compression, headers: { authorization: "Bearer send" } });
  const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  const attributes = { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "traced" };
  provider.getTracer("test").startSpan("invoke_agent", { attributes }).end();
  await provider.forceFlush();
  await provider.shutdown();
  const runs = async () => (await request("GET", "/api/v1/runs", undefined, { authorization: "Bearer look" })).body;
  await expect.poll(runs, { timeout: 20_000 }).toMatchObject({ items: [{ agent: "traced", status: "ok" }] });
});

test("a bad span is rejected alone, and every span is counted", async () => {
  const { request } = await serve();
  const body = exportOf(agent([1, 0, 0, 9], "a"), span([2, 1, 1, 2]), span([3, 1, 1, 2], {}, { spanId: "" }));
  const { status, body: answer } = await request("POST", "/v1/traces", body);
  const errorMessage = 'resourceSpans[2].scopeSpans[0].spans[0]: a span needs a "spanId"';
  expect([status, answer]).toEqual([200, { partialSuccess: { rejectedSpans: 1, errorMessage } }]);
  const { text } = await request("GET", "/metrics");
  for (const outcome of ["accepted", "dropped", "rejected"]) {
    expect(text).toContain(`telltale_server_spans_total{outcome="${outcome}"} 1\n`);
  }
});

test("a partial success comes in protobuf if the request did", async () => {
  const { request } = await serve();
  const oneEmptySpan = Uint8Array.of(0x0a, 4, 0x12, 2, 0x12, 0);
  const { bytes } = await request("POST", "/v1/traces", oneEmptySpan, PROTOBUF);
  expect(decoded("Response", bytes)).toEqual({
    partialSuccess: { rejectedSpans: 1, errorMessage: expect.stringContaining("traceId") },
  });
});

test.each(["traces", "logs", "metrics"])("an empty export of %s succeeds in its own encoding", async (signal) => {
  const { request } = await serve();
  const binary = await request("POST", `/v1/${signal}`, new Uint8Array(), PROTOBUF);
  expect([binary.status, binary.headers.get("content-type"), binary.text]).toEqual([200, "application/x-protobuf", ""]);
  const json = await request("POST", `/v1/${signal}`, "{}", { "content-type": "application/json; charset=utf-8" });
  expect([json.status, json.text]).toEqual([200, "{}"]);
});

test("a model call's content comes as protobuf logs, under the ingest token, and a bad record is rejected alone", async () => {
  const { request } = await serve({ server: { spanHold: 0, tokens: { ingest: "send", read: "look" } } });
  const post = (signal: string, body: unknown, headers: object) => request("POST", `/v1/${signal}`, body, headers);
  const file = (signal: string) => readFileSync(`test/fixtures/otlp/genai-protobuf/${signal}.pb`);
  const token = { authorization: "Bearer send" };
  expect((await post("logs", file("logs"), PROTOBUF)).status).toBe(401);
  for (const signal of ["logs", "traces"]) await post(signal, file(signal), { ...PROTOBUF, ...token });
  const found = async () =>
    (await request("GET", "/api/v1/findings", undefined, { authorization: "Bearer look" })).body;
  await expect.poll(found, { timeout: 20_000 }).toMatchObject({ items: [{ agent: "shop", type: "stuck" }] });
  const { body } = await post("logs", { resourceLogs: [{ scopeLogs: [{ logRecords: [7] }] }] }, token);
  expect(body).toMatchObject({ partialSuccess: { rejectedLogRecords: 1 } });
});

test("other logs are accepted and dropped", async () => {
  const { request } = await serve();
  const logs = { resourceLogs: [{ scopeLogs: [{ logRecords: [{ body: { stringValue: "hello" } }] }] }] };
  expect(await request("POST", "/v1/logs", logs)).toMatchObject({ status: 200, text: "{}" });
  expect((await request("GET", "/api/v1/processes")).body.total).toBe(0);
});

test("a refusal is a google.rpc.Status in the request's encoding", async () => {
  const { request } = await serve({ limits: { maxLineBytes: 100 } });
  const binary = await request("POST", "/v1/traces", Uint8Array.of(0x0a, 0x7f), PROTOBUF);
  expect([binary.status, binary.headers.get("content-type")]).toEqual([400, "application/x-protobuf"]);
  expect(decoded("Status", binary.bytes)).toEqual({ code: 3, message: expect.stringContaining("no OTLP request") });
  const large = await request("POST", "/v1/traces", new Uint8Array(101), PROTOBUF);
  expect([large.status, decoded("Status", large.bytes).code]).toEqual([413, 8]);
  expect(await request("POST", "/v1/traces", { type: "heartbeat" })).toMatchObject({
    status: 400,
    body: { code: 3, message: expect.stringContaining("/api/v1/events") },
  });
  expect(await request("POST", "/v1/traces", "{}")).toMatchObject({
    status: 415,
    body: { message: expect.stringContaining("Content-Type") },
  });
});
