import { configWarnings, parseConfig, settingsFor } from "../../core/config/parse-config.js";
import { messageOf } from "../../core/events/printable.js";
import { withCustomDetectors } from "../../guard/monitor/detector-list.js";
import { AgentRuntime, registryOf } from "../../supervise/agent-runtime.js";
import type { ProcessRegistry } from "../../supervise/process-registry.js";
import type { Fleet } from "../fleet/fleet.js";
import { shownLocation } from "../store/location.js";
import { openStore } from "../store/open-store.js";
import { StoreError } from "../store/store.js";
import { Access } from "./access.js";
import { type Address, grpcPortOf, isWildcard, parseMetricsAddress, resolveAddress } from "./address.js";
import { createApp } from "./app.js";
import { type Listener, listen } from "./listener.js";
import { createLogger } from "./logger.js";
import type { BuildInfo, Services } from "./routes/route.js";
import { METRICS, ROUTES } from "./routes/routes.js";
import type { ServerOptions, TelltaleServer } from "./server-types.js";
import { createServices } from "./services.js";
import { ServerStartError } from "./start-error.js";
import { findTokens, type Role } from "./tokens.js";

const DELIVERY_LEASE = "notifications";

export interface Launched {
  server: TelltaleServer;
  services: Services;
  /** The store's location, without its password. */
  database: string;
  /** The roles that have a token. */
  roles: Role[];
}

/** Starts a server. If that fails, nothing is left open. */
export async function launch(
  options: ServerOptions,
  defaultDatabase: () => string,
  build: BuildInfo,
): Promise<Launched> {
  const { customDetectors = [], runtime = new AgentRuntime(), logger, now, env = process.env, ...written } = options;
  const registry = registryOf(runtime);
  const detectors = withCustomDetectors([...new Set([...customDetectors, ...registry.customDetectors])]);
  const config = parseConfig(written, detectors);
  const { server: settings } = settingsFor(config);
  const log = logger ?? createLogger(logger === null ? "silent" : settings.logLevel, process.stderr);
  const access = new Access(findTokens(settings.tokens, env));
  const address = await resolveAddress(settings);
  const metricsAddress = settings.metricsAddr ? await resolveAddress(parseMetricsAddress(settings.metricsAddr)) : null;
  access.checkListening(address);
  if (metricsAddress) access.checkListening(metricsAddress);
  await checkProcesses(registry);
  const database = settings.database ?? (env.TELLTALE_DATABASE_URL || defaultDatabase());
  const store = await openStore(database, (warning) => log.warn({}, warning)).catch(failToStart);

  const services = createServices({ store, config, log, detectors, now }, access, registry, build);
  const { fleet, supervision, spans, deliverer, streams } = services;
  const listeners: Listener[] = [];
  const shutDown = async (): Promise<void> => {
    streams.close();
    await Promise.all(listeners.map((listener) => listener.close()));
    await supervision.stop();
    await Promise.all([spans.stop(), fleet.stop(), deliverer.stop()]);
    await fleet.leases.release();
    await store.close();
  };
  try {
    await supervision.open();
    const main = await listen(createApp(ROUTES, services).fetch, address, "--port or server.port", log);
    listeners.push(main);
    if (metricsAddress) {
      const setting = "--metrics-addr or server.metricsAddr";
      listeners.push(await listen(createApp([METRICS], services).fetch, metricsAddress, setting, log));
    }
    const metricsUrl = listeners[1] && `${listeners[1].url}/metrics`;
    const grpcPort = grpcPortOf(settings);
    const grpc = grpcPort === undefined ? undefined : await startGrpc(services, { ...address, port: grpcPort });
    if (grpc) listeners.push(grpc);
    await fleet.start();
    spans.start();
    await fleet.leases.want(DELIVERY_LEASE, () => deliverer.wake());
    const duty = { isMine: () => fleet.leases.holds(DELIVERY_LEASE), leaseMs: fleet.leases.ms };
    // A server that listens on every interface cannot know by which name people reach it.
    deliverer.start(isWildcard(address.host) ? undefined : main.url, duty);
    await supervision.start();
    for (const warning of configWarnings(config)) log.warn({}, warning);
    let closing: Promise<void> | undefined;
    const server: TelltaleServer = {
      url: main.url,
      metricsUrl,
      grpcUrl: grpc?.url,
      on: (type, listener) => listenTo(fleet, type, listener),
      close: () => (closing ??= shutDown()),
    };
    return { server, services, database: shownLocation(database), roles: access.roles };
  } catch (error) {
    await shutDown();
    return failToStart(error);
  }
}

/** The server is of use without gRPC, so a port that it cannot have is only a warning. */
async function startGrpc(services: Services, address: Address): Promise<Listener | undefined> {
  const { listenForGrpc } = await import("./grpc/grpc-listener.js");
  return listenForGrpc(services, address, "--grpc-port or server.grpcPort").catch((error) => {
    if (!(error instanceof ServerStartError)) throw error;
    services.fleet.log.warn({}, `OTLP over gRPC is off, and the server goes on without it. ${error.message}`);
    return undefined;
  });
}

/** Runs before anything is opened, so that no process starts if one of them cannot. */
async function checkProcesses({ processes }: ProcessRegistry): Promise<void> {
  for (const process of processes.values()) {
    const refuse = (why: string, cause?: unknown): never => {
      throw new ServerStartError(`The process "${process.name}" cannot start: ${why}`, { cause });
    };
    if (process.isInUse) refuse("it is in use already. Give the server a new runtime, and let it start the processes.");
    await process.prepare().catch((error) => {
      const [why, named] = [messageOf(error), `${process.name}: `];
      refuse(why.startsWith(named) ? why.slice(named.length) : why, error);
    });
  }
}

function listenTo(fleet: Fleet, wanted: string, listener: (data: never) => unknown): () => void {
  const escalatesAs = async (agent: string): Promise<string | undefined> =>
    fleet.rules.for(agent, (await fleet.store.getAgent(agent))?.overrides).settings.health.escalation?.eventType;
  return fleet.onNotice(async ({ type, agent, data }) => {
    if (type === wanted || (type === "health.escalated" && (await escalatesAs(agent)) === wanted)) {
      await listener(data as never);
    }
  });
}

function failToStart(error: unknown): never {
  throw error instanceof StoreError ? new ServerStartError(error.message, { cause: error }) : error;
}
