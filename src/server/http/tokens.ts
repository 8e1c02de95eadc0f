import type { Environment } from "../../core/config/config-text.js";
import type { ServerSettings } from "../../core/config/server-settings.js";
import { ServerStartError } from "./start-error.js";

export type Tokens = ServerSettings["tokens"];
export type Role = keyof Tokens;

/** A role's own variable wins over the config. `TELLTALE_TOKEN` comes last, since clients read it too. */
export function findTokens(configured: Tokens, env: Environment): Tokens {
  const tokens = {
    admin: tokenIn(env, "TELLTALE_ADMIN_TOKEN") ?? configured.admin ?? tokenIn(env, "TELLTALE_TOKEN"),
    read: tokenIn(env, "TELLTALE_READ_TOKEN") ?? configured.read,
    ingest: tokenIn(env, "TELLTALE_INGEST_TOKEN") ?? configured.ingest,
  };
  for (const role of ["read", "ingest"] as const) {
    if (tokens[role] !== undefined && tokens[role] === tokens.admin) {
      throw new ServerStartError(
        `The ${role} token is the same as the admin token, so it could do everything. Give it a value of its own, or leave it out.`,
      );
    }
  }
  return tokens;
}

function tokenIn(env: Environment, variable: string): string | undefined {
  const token = env[variable]?.trim() || undefined;
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new ServerStartError(`${variable} must be ASCII text without spaces.`);
  }
  return token;
}
