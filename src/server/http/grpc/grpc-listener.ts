import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import type { Address } from "../address.js";
import { bind, GRACE_MS, type Listener } from "../listener.js";
import type { Services } from "../routes/route.js";
import { addOtlpServices, refuseOversized } from "./otlp-services.js";

/** Exporters connect again by themselves, and a connection that a dead sender has left would stay for good. */
const IDLE_MS = 300_000;

/** Serves OTLP over gRPC. The socket is bound here and not by the library, so that it fails as the HTTP one does. */
export async function listenForGrpc(services: Services, address: Address, setting: string): Promise<Listener> {
  const grpc = new Server({
    "grpc.max_receive_message_length": services.fleet.settings.limits.maxLineBytes,
    "grpc.max_connection_idle_ms": IDLE_MS,
    "grpc.enable_channelz": 0,
    interceptors: [refuseOversized(services)],
  });
  addOtlpServices(grpc, services);
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    injector.injectConnection(socket);
  });
  return {
    url: await bind(server, address, setting, services.fleet.log),
    async close(): Promise<void> {
      const closed = once(server.close(), "close");
      const drained = new Promise((resolve) => grpc.tryShutdown(resolve));
      await Promise.race([drained, sleep(GRACE_MS, undefined, { ref: false })]);
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
