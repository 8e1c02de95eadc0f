// The server of `telltale serve`, started from code.
import { defaultDatabase } from "./cli/home.js";
import { VERSION } from "./cli/version.js";
import { launch } from "./server/http/launch.js";
import type { ServerOptions, TelltaleServer } from "./server/http/server-types.js";

export type { Log as ServerLogger } from "./server/fleet/log.js";
export type { ServerOptions, TelltaleServer } from "./server/http/server-types.js";
export { ServerStartError } from "./server/http/start-error.js";

/**
 * Starts a server, and resolves once it listens. A wrong config is a `ConfigError`; a port that is taken,
 * a store that is refused or a missing token is a `ServerStartError`.
 *
 * @example
 * ```ts
 * const server = await startServer({ server: { port: 0, database: "telltale.db" } });
 * server.on("health.anomaly", (finding) => console.log(finding.description));
 * await server.close();
 * ```
 */
export async function startServer(options: ServerOptions = {}): Promise<TelltaleServer> {
  return (await launch(options, () => defaultDatabase(options.env), { version: VERSION, demo: false })).server;
}
