import { lookup } from "node:dns/promises";
import { BlockList, isIP, isIPv4, isIPv6 } from "node:net";
import { ServerStartError } from "./start-error.js";

export interface Address {
  host: string;
  port: number;
}

/** Where OpenTelemetry exporters send by default. */
export const OTLP_PORTS = { http: 4318, grpc: 4317 };

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8, "ipv4");
LOOPBACK.addAddress("::1", "ipv6");

const LOOPBACK_FOR_WILDCARD = new Map([
  ["0.0.0.0", "127.0.0.1"],
  ["::", "::1"],
]);

/** Judges by spelling alone, because anyone can make a name of their own resolve to loopback. */
export function isLoopback(host: string): boolean {
  const bare = withoutBrackets(host).toLowerCase().replace(/\.$/, "");
  if (isIPv4(bare)) return bare.startsWith("127.");
  if (isIPv6(bare)) return LOOPBACK.check(bare, "ipv6");
  return bare === "localhost" || bare.endsWith(".localhost");
}

export function isWildcard(host: string): boolean {
  return LOOPBACK_FOR_WILDCARD.has(host);
}

/** A server on a port of its own choice may stand beside a Collector, so it leaves gRPC's default port alone too. */
export function grpcPortOf({ port, grpcPort }: { port: number; grpcPort?: number }): number | undefined {
  return grpcPort ?? (port === OTLP_PORTS.http ? OTLP_PORTS.grpc : undefined);
}

/** `host:port`, a port alone for loopback, or `:port` for every interface. */
export function parseMetricsAddress(text: string): Address {
  const [, host = "127.0.0.1", port] = /^(?:(\[[^\]]+\]|[^:]*):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new ServerStartError(`The metrics address must be host:port, such as 127.0.0.1:9464, not "${text}".`);
  }
  return { host: host || "0.0.0.0", port: Number(port) };
}

/** Resolves the host to an IP address, so that the address that is checked is the one that is bound. */
export async function resolveAddress({ host, port }: Address): Promise<Address> {
  const bare = withoutBrackets(host.trim());
  if (isIP(bare)) return { host: bare, port };
  const found = bare === "" ? [] : await lookup(bare, { all: true }).catch(() => []);
  const chosen = found.find(({ family }) => family === 4) ?? found[0];
  if (chosen === undefined) throw new ServerStartError(`The host "${host}" is no address, and no name that resolves.`);
  return { host: chosen.address, port };
}

export function formatAddress({ host, port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Where this machine reaches a listener. */
export function urlOf({ host, port }: Address): string {
  return `http://${formatAddress({ host: LOOPBACK_FOR_WILDCARD.get(host) ?? host, port })}`;
}

function withoutBrackets(host: string): string {
  return host.startsWith("[") && host.endsWith("]") ? host.slice(1, -1) : host;
}
