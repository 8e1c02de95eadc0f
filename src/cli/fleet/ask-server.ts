import { DEFAULT_SERVER } from "../../core/config/server-settings.js";
import { printableJson } from "../../core/events/printable.js";
import { nearest } from "../../core/events/spelling.js";
import type { Paged } from "../../guard/client/api.js";
import type { ClientOptions } from "../../guard/client/connection.js";
import { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { OrchestrationError } from "../../guard/client/orchestration-error.js";
import type { PageQuery } from "../../guard/client/queries.js";
import type { Terminal } from "../../traces/reports/terminal.js";
import { deliver, terminalOf } from "../output.js";
import { UsageError } from "../usage-error.js";

/** The flags of every command that talks to a server. */
export interface ServerFlags {
  url?: string;
  format: "text" | "json";
}

export function serverOf(flags: ServerFlags): ClientOptions {
  const { TELLTALE_URL, TELLTALE_TOKEN, TELLTALE_ADMIN_TOKEN } = process.env;
  const url = flags.url ?? (TELLTALE_URL?.trim() || `http://${DEFAULT_SERVER.host}:${DEFAULT_SERVER.port}`);
  return { url, token: TELLTALE_TOKEN || TELLTALE_ADMIN_TOKEN };
}

/**
 * Runs `work` with a client, and turns the server's errors into usage errors. `agent` is the name that the user gave.
 */
export async function askServer<Result>(
  flags: ServerFlags,
  agent: string | undefined,
  work: (client: OrchestrationClient) => Promise<Result>,
): Promise<Result> {
  let client: OrchestrationClient | undefined;
  try {
    client = new OrchestrationClient(serverOf(flags));
    return await work(client);
  } catch (error) {
    if (!(error instanceof OrchestrationError)) throw error;
    const unknown = client && agent !== undefined && error.code === "not_found" && (await missing(agent, client));
    throw new UsageError(unknown || adviceOn(error));
  }
}

export function adviceOn({ code, message }: OrchestrationError): string {
  if (code === "unauthorized" || code === "forbidden") return `${message} The token is read from TELLTALE_TOKEN.`;
  const isWrongPlace = ["unreachable", "redirect", "invalid_answer"].includes(code);
  return isWrongPlace ? `${message} The URL is set with --url or TELLTALE_URL.` : message;
}

/** Every item of a list that comes in pages. */
export async function allPages<Item>(list: (page: PageQuery) => Promise<Paged<Item>>): Promise<Item[]> {
  const all: Item[] = [];
  for (let cursor: string | undefined, more = true; more; more = cursor !== undefined) {
    const { items, nextCursor } = await list({ limit: 1000, cursor });
    all.push(...items);
    cursor = nextCursor;
  }
  return all;
}

/** Prints the result as JSON, or as the text that `render` makes of it. */
export function show(flags: ServerFlags, result: object, render: (terminal: Terminal) => string): void {
  const { stdout } = process;
  deliver(
    `${flags.format === "json" ? printableJson(result, stdout.isTTY ? 2 : undefined) : render(terminalOf(stdout))}\n`,
  );
}

async function missing(agent: string, client: OrchestrationClient): Promise<string | undefined> {
  const names = await client.listProcesses().then(
    ({ processes }) => processes.map(({ name }) => name),
    () => undefined,
  );
  if (names === undefined) return undefined;
  const hint = names.length === 0 ? "the server has none yet" : `the nearest is "${nearest(agent, names)}"`;
  return `There is no agent "${agent}"; ${hint}.`;
}
