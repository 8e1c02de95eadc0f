import * as z from "zod/mini";
import {
  amount,
  between,
  block,
  choice,
  count,
  described,
  duration,
  flag,
  httpUrl,
  matching,
  type Schema,
  type Shape,
  text,
  words,
} from "./schema-parts.js";
import type { AlertSettings, DestinationSettings, ServerSettings } from "./server-settings.js";
import { MAKE_SECRET } from "./signing-secrets.js";

export const NOTICE_TYPES = [
  ...["anomaly", "recovered", "escalated", "degraded", "critical", "healthy"].map((name) => `health.${name}`),
  ...["acknowledged", "resolved"].map((name) => `incident.${name}`),
  ...["started", "suspended", "resumed", "stopped", "failed", "restarted"].map((name) => `process.${name}`),
];

function list(item: Schema): Schema {
  return z.array(item, { error: "must be a list" });
}

/** Like `block`, plus a required `url`. */
function withUrl<Block>(shape: Omit<Shape<Block>, "url">): Schema {
  const optional = Object.entries<Schema>(shape).map(([key, schema]) => [key, z.optional(schema)]);
  return z.strictObject({ url: httpUrl(), ...Object.fromEntries(optional) });
}

export function signing(): Record<"secret" | "headers", Schema> {
  const form = `must be whsec_ and base64, or a list of such secrets; ${MAKE_SECRET}`;
  const one = matching(/^(?:whsec_)?[A-Za-z\d+/]{16,}={0,2}$/, form);
  // An empty list is refused, because it would turn signing off unnoticed.
  const secret = z.union([one, z.array(one).check(z.minLength(1, { error: form }))], { error: form });
  const name = z.string().check(z.regex(/^[\w!#$%&'*+.^`|~-]+$/));
  const headers = z.record(name, matching(/^[\t -~]*$/, "must be one line of ASCII text"), {
    error: "must be HTTP headers by name",
  });
  return {
    secret: described(secret, "Signs each webhook the Standard Webhooks way. During a rotation, list both secrets."),
    headers: described(headers, "These headers are sent with each request."),
  };
}

export function notifications(): Schema {
  const destination = withUrl<DestinationSettings>({
    name: described(text(), "This name is shown in place of the URL."),
    type: choice("webhook", "slack", "alertmanager"),
    events: described(
      list(choice("*", "health.*", "incident.*", "process.*", ...NOTICE_TYPES)),
      "Only these events are sent to the destination.",
    ),
    minSeverity: described(choice("high", "medium", "low"), "Anomalies below this severity are not sent."),
    agents: described(words(), "Only events of these agents are sent. A name may be a pattern with `*` and `?`."),
    ...signing(),
  });
  return described(list(destination), "Where notifications go.");
}

export function alerts(): Schema {
  const score = (): Schema => between(0, 1);
  return block<AlertSettings>({
    enabled: described(flag(), "When off, a change of status is sent nowhere."),
    cooldownMinutes: described(
      between(0, 525_600),
      "How many minutes must pass between an agent's alerts. A change for the worse is sent at once.",
    ),
    webhooks: list(
      withUrl<AlertSettings["webhooks"][number]>({ on: list(choice("degraded", "critical")), ...signing() }),
    ),
    thresholds: described(
      block<AlertSettings["thresholds"]>({
        reliability: score(),
        efficiency: score(),
        memoryHygiene: score(),
        composite: score(),
      }),
      "If set, an alert goes out only when a listed score is below its value.",
    ),
  });
}

export function server(): Schema {
  const token = (): Schema => matching(/^[!-~]+$/, "must be ASCII text without spaces, and not empty");
  return block<ServerSettings>({
    host: described(text(), "The address to listen on. Off loopback, a token is required."),
    port: count(0, 65_535),
    grpcPort: described(
      count(0, 65_535),
      "The port for OTLP over gRPC. Default: 4317 if `port` is 4318, and otherwise none.",
    ),
    database: described(text(), "A SQLite file or a postgres:// URL. Default: telltale.db under TELLTALE_HOME."),
    metricsAddr: described(text(), "host:port of a listener that serves only /metrics."),
    publicUrl: described(httpUrl(), "Where people reach the server, for links in notifications."),
    tokens: described(
      block<ServerSettings["tokens"]>({ admin: token(), read: token(), ingest: token() }),
      "The `admin` token can do everything, `read` can only read, and `ingest` can only send events.",
    ),
    retention: described(duration(1), "How long runs, findings and notifications are kept."),
    allowPrivateWebhooks: described(flag(), "Lets a URL that came through the API point to a private address."),
    spanHold: described(
      duration(),
      "How long an OTLP span is held, so that earlier spans of its trace can still arrive.",
    ),
    traceIdle: described(duration(1), "How long a trace without its root may be silent before it ends as cancelled."),
    lease: described(duration(1), "How long after a replica dies another takes over its work."),
    maxAgents: described(amount(1), "How many agents the server accepts. Events of further agents are rejected."),
    logLevel: choice("debug", "info", "warn", "error", "silent"),
  });
}
