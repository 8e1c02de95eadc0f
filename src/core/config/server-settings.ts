import type { Severity } from "../events/finding.js";

/** A destination for notifications, and the filters that choose what it gets. */
export interface DestinationSettings {
  /** Shown in place of the URL, which is often a secret. Default: its type and host. */
  name?: string;
  /** Default `webhook`. */
  type?: "webhook" | "slack" | "alertmanager";
  url: string;
  /** Event types, or patterns such as `process.*`. Default: all. */
  events?: string[];
  /** Anomalies below this severity are not sent. */
  minSeverity?: Severity;
  /** Names, or patterns with `*` and `?`. Default: all. */
  agents?: string[];
  /** Signs a webhook the Standard Webhooks way: `whsec_` and base64. Each secret of a list signs it, for a rotation. */
  secret?: string | string[];
  headers?: Record<string, string>;
}

export interface AlertSettings {
  enabled: boolean;
  /** How many minutes must pass between an agent's alerts. A change for the worse is sent at once. */
  cooldownMinutes: number;
  /** Shorthand for entries in `notifications`. */
  webhooks: {
    url: string;
    on?: ("degraded" | "critical")[];
    secret?: string | string[];
    headers?: Record<string, string>;
  }[];
  /** If set, an alert goes out only when a listed score is below its value. */
  thresholds: Partial<Record<"reliability" | "efficiency" | "memoryHygiene" | "composite", number>>;
}

export interface ServerSettings<Time = number> {
  host: string;
  port: number;
  /** The port for OTLP over gRPC. Default: 4317 if `port` is 4318, and otherwise none. */
  grpcPort?: number;
  /** A SQLite file. Default: `telltale.db` under `TELLTALE_HOME`. */
  database?: string;
  /** `host:port` of a listener that serves only `/metrics`. */
  metricsAddr?: string;
  /** Where people reach the server, for links in notifications. */
  publicUrl?: string;
  /** The `admin` token can do everything, `read` can only read, and `ingest` can only send events. */
  tokens: { admin?: string; read?: string; ingest?: string };
  /** How long runs, findings and notifications are kept. */
  retention: Time;
  /** Lets a URL that came through the API point to a private address. */
  allowPrivateWebhooks: boolean;
  /** How long an OTLP span is held, so that earlier spans of its trace can still arrive. */
  spanHold: Time;
  /** How long a trace without its root may be silent before it ends as `cancelled`. */
  traceIdle: Time;
  /** How long after a replica dies another takes over its work. */
  lease: Time;
  /** How many agents the server accepts. Events of further agents are rejected. */
  maxAgents: number;
  logLevel: "debug" | "info" | "warn" | "error" | "silent";
}

export const DEFAULT_ALERTS: AlertSettings = { enabled: true, cooldownMinutes: 15, webhooks: [], thresholds: {} };

export const DEFAULT_SERVER: ServerSettings = {
  host: "127.0.0.1",
  port: 4318,
  tokens: {},
  retention: 30 * 86_400,
  allowPrivateWebhooks: false,
  spanHold: 10,
  traceIdle: 600,
  lease: 15,
  maxAgents: 10_000,
  logLevel: "info",
};
