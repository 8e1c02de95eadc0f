import { StoreError } from "../store.js";

export interface PostgresAddress {
  /** The URL without its password and parameters. */
  shown: string;
  schema: string;
  /** Connections for transactions. */
  poolSize: number;
  sslMode: string;
  /** What the driver is given. */
  connectionString(sslMode: string): string;
}

/** A URL with an "@" after its host does not match, since an unescaped "/", "?" or "#" in a password causes that. */
const PARTS = /^postgres(?:ql)?:\/\/(?:([^/?#]*)@)?([^/?#@]*)(\/[^?#@]*)?(?:\?([^#@]*))?$/i;
const HOST = /^(\[[\da-f:.]+\]|[^:,[\]\s]*)(:\d{1,5})?$/i;
const SSL_MODES = ["disable", "prefer", "require", "verify-ca", "verify-full"];
const DRIVER_PARAMETERS = [
  ...["host", "port", "user", "password", "options", "application_name"],
  ...["sslrootcert", "sslcert", "sslkey", "sslnegotiation", "channel_binding"],
];
const PARAMETERS = ["schema", "pool_size", "sslmode", ...DRIVER_PARAMETERS];
const DEFAULT_SCHEMA = "telltale";

/** No error repeats any part of the URL, since a mistyped one may have its password anywhere. */
export function parsePostgresUrl(url: string, env: NodeJS.ProcessEnv = process.env): PostgresAddress {
  const [whole, login, host = "", path = "", query] = PARTS.exec(url.trim()) ?? [];
  if (whole === undefined || !HOST.test(host)) {
    throw refusal(
      "is not of the form postgres://user:password@host:port/database. In a password, write / as %2F, ? as %3F, # as %23, @ as %40 and % as %25",
    );
  }
  const parameters = new URLSearchParams(query);
  if ([...parameters.keys()].some((name) => !PARAMETERS.includes(name))) {
    throw refusal(`has an unknown parameter. It may have ${PARAMETERS.join(", ")}`);
  }
  const schema = parameters.get("schema") ?? DEFAULT_SCHEMA;
  if (!/^[a-z_][a-z\d_]{0,62}$/.test(schema)) {
    throw refusal("must have a schema of at most 63 small letters, digits and underscores, with no digit first");
  }
  const poolSize = parameters.get("pool_size") ?? "8";
  if (!/^[1-9]\d{0,2}$/.test(poolSize)) throw refusal("must have a pool_size from 1 to 999");
  const sslMode = parameters.get("sslmode") ?? (env.PGSSLMODE || "prefer");
  if (!SSL_MODES.includes(sslMode)) throw refusal(`must have one of these as its sslmode: ${SSL_MODES.join(", ")}`);

  const user = login?.split(":")[0];
  const passed = [...parameters].filter(([name]) => DRIVER_PARAMETERS.includes(name));
  return {
    shown: `postgres://${user ? `${user}@` : ""}${host}${path}${schema === DEFAULT_SCHEMA ? "" : `?schema=${schema}`}`,
    schema,
    poolSize: Number(poolSize),
    sslMode,
    connectionString(sslmode): string {
      // With this, each sslmode means what it does to psql.
      const all = new URLSearchParams([...passed, ["uselibpqcompat", "true"], ["sslmode", sslmode]]);
      return `postgres://${login ? `${login}@` : ""}${host}${path || "/"}?${all}`;
    },
  };
}

function refusal(why: string): StoreError {
  return new StoreError(`The PostgreSQL URL ${why}.`);
}
