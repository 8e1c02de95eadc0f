// A real server for tests, in this process and on loopback.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Config } from "../src/core/config/settings.js";
import { type ServerOptions, startServer } from "../src/server.js";

/**
 * Call it inside a test. The server takes a free port and a temporary store, sees nothing of this machine's environment,
 * and is closed when the test finishes. To restart one, close it and pass its `database` in `config.server`.
 */
export async function serve(config: Config = {}, options: Omit<ServerOptions, keyof Config> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "telltale-serve-")));
  // These run in reverse order.
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const settings = { port: 0, database: join(folder, "telltale.db"), ...config.server };
  const server = await startServer({ logger: null, env: {}, ...config, ...options, server: settings });
  onTestFinished(() => server.close());
  const { url } = server;

  /** Text and bytes are sent as they are, and anything else as JSON. The answer's `body` is parsed if it is JSON. */
  async function request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: isRaw ? headers : { "content-type": "application/json", ...headers },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = bytes.toString();
    const isJson = text !== "" && response.headers.get("content-type")?.startsWith("application/json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text, text, bytes };
  }

  return { url, server, database: settings.database as string, request };
}

/** A run that makes the same call three times with the same result, which is one `stuck` finding. */
export function stuckRun(agent: string, run: string, shared: object = {}) {
  const call = [
    { type: "tool_call", tool: "search", args: { q: "blue mug" } },
    { type: "tool_result", output: "3 mugs" },
  ];
  const events = [
    { type: "run_start" },
    ...call,
    ...call,
    ...call,
    { type: "run_end", reply: "There are three mugs." },
  ];
  return events.map((event, index) => ({ ...event, agent, run, id: `${run}-${index}`, ...shared }));
}
