import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { messageOf } from "../../core/events/printable.js";
import type { Log } from "../fleet/log.js";
import { type Address, formatAddress, OTLP_PORTS, urlOf } from "./address.js";
import { ServerStartError } from "./start-error.js";

export interface Listener {
  url: string;
  /** Takes no more connections, and lets the requests in flight finish. */
  close(): Promise<void>;
}

/** Below the 10 s after which Docker kills a process that it asked to stop. */
export const GRACE_MS = 8000;
const MAX_CONNECTIONS = 10_000;
const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 90_000,
  connectionsCheckingInterval: 1000,
  // Above the 60 s for which load balancers keep a connection, so that they never send on one that we are closing.
  keepAliveTimeout: 65_000,
};

/** `setting` is what the user changes to listen elsewhere. */
export async function listen(
  answer: Parameters<typeof getRequestListener>[0],
  address: Address,
  setting: string,
  log: Log,
): Promise<Listener> {
  // The global Request and Response are left alone, because they belong to the application that embeds the server.
  const handle = getRequestListener(answer, { overrideGlobalObjects: false });
  const inFlight = new Set<Promise<unknown>>();
  let isClosing = false;
  const server = createServer(TIMEOUTS, (request, response) => {
    if (isClosing) response.setHeader("connection", "close");
    const done = Promise.allSettled([handle(request, response), once(response, "close")]);
    inFlight.add(done);
    void done.then(() => inFlight.delete(done));
  });
  const drain = async (): Promise<void> => {
    while (inFlight.size > 0) await Promise.all(inFlight);
  };
  return {
    url: await bind(server, address, setting, log),
    async close(): Promise<void> {
      isClosing = true;
      const closed = once(server.close(), "close");
      await Promise.race([drain(), sleep(GRACE_MS, undefined, { ref: false })]);
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Gives the URL at which this machine reaches the server, or throws a `ServerStartError` that names the cause. */
export async function bind(server: Server, address: Address, setting: string, log: Log): Promise<string> {
  server.maxConnections = MAX_CONNECTIONS;
  try {
    await once(server.listen(address), "listening");
  } catch (error) {
    throw new ServerStartError(whyNot(error, address, setting), { cause: error });
  }
  server.on("error", (error) => log.error({ cause: messageOf(error) }, "a connection could not be accepted"));
  return urlOf({ host: address.host, port: (server.address() as AddressInfo).port });
}

function whyNot(error: unknown, address: Address, setting: string): string {
  const { code } = error as NodeJS.ErrnoException;
  const { host, port } = address;
  if (code === "EADDRINUSE") {
    const likely = Object.values(OTLP_PORTS).includes(port)
      ? ", perhaps by another Telltale or an OpenTelemetry Collector"
      : "";
    return `Port ${port} on ${host} is already in use${likely}. Choose another with ${setting}.`;
  }
  if (code === "EACCES") return `This user may not listen on port ${port}. Choose another with ${setting}.`;
  if (code === "EADDRNOTAVAIL") return `${host} is not an address of this machine.`;
  return `The server cannot listen on ${formatAddress(address)}: ${messageOf(error)}`;
}
