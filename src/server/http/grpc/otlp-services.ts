import type { IncomingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import {
  Metadata,
  type Server,
  ServerInterceptingCall,
  type ServerInterceptor,
  type ServerReadableStream,
  type StatusObject,
  type sendUnaryData,
  status,
} from "@grpc/grpc-js";
import { grpcStatus } from "../otlp-answers.js";
import type { Refusal } from "../refusal.js";
import { acceptExport, type ExportedSignal } from "../routes/otlp-export.js";
import type { Services } from "../routes/route.js";
import { MessageReader } from "./message-reader.js";

type ExportCall = ServerReadableStream<Buffer, Buffer>;

const PATHS: Record<ExportedSignal, string> = {
  traces: "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
  logs: "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
  metrics: "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
};

/** Adds OTLP's three services. A message is the body of the HTTP request in protobuf, and takes the same path from there. */
export function addOtlpServices(server: Server, services: Services): void {
  const { access, bodies, fleet, metrics, refusals } = services;
  const messages = new MessageReader(fleet.settings.limits.maxLineBytes);

  async function answer(call: ExportCall, signal: ExportedSignal): Promise<Buffer | undefined> {
    const started = performance.now();
    const sent = call.metadata.getMap() as IncomingHttpHeaders;
    const headers = { ...sent, host: call.getHost(), "content-type": "application/x-protobuf" };
    access.check(headers, "ingest");
    const message = await messages.read(call);
    if (message === undefined) return undefined;
    const incoming = Object.assign(Readable.from(message), { headers });
    try {
      const response = await acceptExport({ ...services, incoming }, signal);
      metrics.observeIngest((performance.now() - started) / 1000);
      return Buffer.from(await response.arrayBuffer());
    } finally {
      bodies.memory.release(incoming);
    }
  }

  const asIs = (bytes: Buffer): Buffer => bytes;
  for (const [signal, path] of Object.entries(PATHS)) {
    const handle = (call: ExportCall, respond: sendUnaryData<Buffer>): void =>
      void answer(call, signal as ExportedSignal).then(
        (bytes) => bytes && respond(null, bytes),
        (error) => respond(statusOf(refusals.note(error, { method: "gRPC", path }, true))),
      );
    // On the wire a unary call is a stream of one message. As a stream, its token is checked before its message is read.
    server.register(path, handle, asIs, asIs, "clientStream");
  }
}

/** The library refuses an oversized message by itself, past any responder. This counts and words that refusal as over HTTP. */
export function refuseOversized({ bodies, refusals }: Services): ServerInterceptor {
  return ({ path }, call) => {
    const send = call.sendStatus.bind(call);
    call.sendStatus = (given) => {
      const isLibrarys = given.code === status.RESOURCE_EXHAUSTED && !given.metadata;
      send(isLibrarys ? statusOf(refusals.note(bodies.tooLarge(), { method: "gRPC", path }, true)) : given);
    };
    return new ServerInterceptingCall(call);
  };
}

function statusOf(refusal: Refusal): StatusObject {
  const { code, trailers } = grpcStatus(refusal);
  const metadata = new Metadata();
  for (const [name, bytes] of Object.entries(trailers)) metadata.set(name, Buffer.from(bytes));
  return { code, details: refusal.message, metadata };
}
