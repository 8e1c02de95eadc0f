import { StoreError } from "../store.js";

export interface PostgresAddress {
  /** The URL without its password and parameters. */
  shown: string;
  schema: string;
  /** Connections for transactions. */
  poolSize: number;
  applicationName: string;
  sslMode: string;
  channelBinding: Choice<"channel_binding">;
  /** The kind of server that is acceptable. */
  target: Choice<"target_session_attrs">;
  /** With 0, there is no limit. */
  connectMs?: number;
  /** The URL says that it leads to a pooler. */
  isPooled: boolean;
  /** What the driver is given. */
  connectionString(sslMode: string): string;
}

/** A URL with an "@" after its host does not match, since an unescaped "/", "?" or "#" in a password causes that. */
const PARTS = /^postgres(?:ql)?:\/\/(?:([^/?#]*)@)?([^/?#@]*)(\/[^?#@]*)?(?:\?([^#@]*))?$/i;
const HOST = /^(\[[\da-f:.]+\]|[^:,[\]\s]*)(:\d{1,5})?$/i;
const DEFAULT_SCHEMA = "telltale";

/** The values that Telltale can honour. The first is the default. */
const CHOICES = {
  sslmode: ["prefer", "disable", "require", "verify-ca", "verify-full"],
  channel_binding: ["prefer", "disable", "require"],
  target_session_attrs: ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"],
  gssencmode: ["prefer", "disable"],
  pgbouncer: ["false", "true"],
} as const;
type Choice<Name extends keyof typeof CHOICES> = (typeof CHOICES)[Name][number];

const DRIVER_PARAMETERS = [
  ...["host", "port", "user", "password", "options"],
  ...["sslrootcert", "sslcert", "sslkey", "sslnegotiation"],
];
const PARAMETERS = [
  "schema",
  "pool_size",
  "connect_timeout",
  "application_name",
  "fallback_application_name",
  ...Object.keys(CHOICES),
  ...DRIVER_PARAMETERS,
];
/** These of libpq's parameters demand a check that the driver cannot make, so their variables are refused too. */
const UNSUPPORTED_CHECKS = [
  ...["require_auth", "requirepeer", "requiressl", "sslcertmode", "sslcrl", "sslcrldir"],
  ...["ssl_min_protocol_version", "ssl_max_protocol_version"],
];
const UNSUPPORTED = [
  ...UNSUPPORTED_CHECKS,
  ...["hostaddr", "dbname", "passfile", "service", "client_encoding", "replication", "load_balance_hosts"],
  ...["keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"],
  ...["ssl", "sslpassword", "sslcompression", "sslsni", "krbsrvname", "gsslib", "gssdelegation"],
];
/** As in libpq, a variable stands in for each of these. The driver reads those of its other parameters itself. */
const WITH_VARIABLE = [
  ...["sslmode", "channel_binding", "target_session_attrs", "gssencmode", "connect_timeout"],
  ...["sslrootcert", "sslcert", "sslkey", ...UNSUPPORTED_CHECKS],
];

/** No error repeats more of the URL than the name of a known parameter, since a mistyped one may have its password anywhere. */
export function parsePostgresUrl(url: string, env: NodeJS.ProcessEnv = process.env): PostgresAddress {
  const [whole, login, host = "", path = "", query] = PARTS.exec(url.trim()) ?? [];
  if (`${host}${new URLSearchParams(query).getAll("host")}`.includes(",")) {
    throw refusal("names several hosts, and Telltale does no failover. Give one address that follows the primary");
  }
  if (whole === undefined || !HOST.test(host)) {
    throw refusal(
      "is not of the form postgres://user:password@host:port/database. In a password, write / as %2F, ? as %3F, # as %23, @ as %40 and % as %25",
    );
  }
  const parameters = readParameters(query, env);
  const schema = parameters.get("schema") ?? DEFAULT_SCHEMA;
  if (!/^[a-z_][a-z\d_]{0,62}$/.test(schema)) {
    throw refusal("must have a schema of at most 63 small letters, digits and underscores, with no digit first");
  }
  const poolSize = parameters.get("pool_size") ?? "8";
  if (!/^[1-9]\d{0,2}$/.test(poolSize)) throw refusal("must have a pool_size from 1 to 999");
  const connectSeconds = parameters.get("connect_timeout");
  if (!/^\d{1,6}$/.test(connectSeconds ?? "0")) throw refusal("must have a connect_timeout in whole seconds");
  const sslMode = readSslMode(parameters);
  const channelBinding = choose(parameters, "channel_binding");
  choose(parameters, "gssencmode");

  const user = login?.split(":")[0];
  // Without a file of authorities, Node trusts its own.
  if (parameters.get("sslrootcert") === "system") parameters.delete("sslrootcert");
  const passed = [...parameters].filter(([name]) => DRIVER_PARAMETERS.includes(name));
  return {
    shown: `postgres://${user ? `${user}@` : ""}${host}${path}${schema === DEFAULT_SCHEMA ? "" : `?schema=${schema}`}`,
    schema,
    poolSize: Number(poolSize),
    applicationName:
      parameters.get("application_name") || env.PGAPPNAME || parameters.get("fallback_application_name") || "telltale",
    sslMode,
    channelBinding,
    target: choose(parameters, "target_session_attrs"),
    connectMs: connectSeconds === undefined ? undefined : Number(connectSeconds) * 1000,
    isPooled: choose(parameters, "pgbouncer") === "true",
    connectionString(sslmode): string {
      // With this, each sslmode means what it does to psql.
      const all = new URLSearchParams([...passed, ["uselibpqcompat", "true"], ["sslmode", sslmode]]);
      return `postgres://${login ? `${login}@` : ""}${host}${path || "/"}?${all}`;
    },
  };
}

/** As in libpq, the URL outranks the environment, and of a parameter that is given twice the last counts. */
function readParameters(query: string | undefined, env: NodeJS.ProcessEnv): Map<string, string> {
  const parameters = new Map(new URLSearchParams(query));
  for (const name of parameters.keys()) {
    if (UNSUPPORTED.includes(name)) throw refusal(`has ${name}, which Telltale cannot honour`);
    if (!PARAMETERS.includes(name)) throw refusal(`has an unknown parameter. It may have ${PARAMETERS.join(", ")}`);
  }
  for (const name of WITH_VARIABLE) {
    const variable = name === "connect_timeout" ? "PGCONNECT_TIMEOUT" : `PG${name.replaceAll("_", "").toUpperCase()}`;
    const value = env[variable];
    if (!value || parameters.has(name)) continue;
    if (UNSUPPORTED.includes(name)) throw new StoreError(`${variable} is set, and Telltale cannot honour it.`);
    parameters.set(name, value);
  }
  return parameters;
}

/** Anyone can get a certificate from a public authority, so it proves nothing unless the host's name is checked too. */
function readSslMode(parameters: Map<string, string>): string {
  if (parameters.get("sslrootcert") !== "system") return choose(parameters, "sslmode");
  if ((parameters.get("sslmode") ?? "verify-full") === "verify-full") return "verify-full";
  throw refusal("has sslrootcert=system, which needs sslmode=verify-full");
}

function choose<Name extends keyof typeof CHOICES>(parameters: Map<string, string>, name: Name): Choice<Name> {
  const choices: readonly Choice<Name>[] = CHOICES[name];
  const chosen = choices.find((choice) => choice === (parameters.get(name) ?? choices[0]));
  if (chosen === undefined) throw refusal(`must have one of these as its ${name}: ${choices.join(", ")}`);
  return chosen;
}

function refusal(why: string): StoreError {
  return new StoreError(`The PostgreSQL URL ${why}.`);
}
