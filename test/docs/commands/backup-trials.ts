// What the examples of backup and restore must do.
import { join } from "node:path";
import { expect } from "vitest";
import { defaultDatabase } from "../../../src/cli/home.js";
import { serve, stuckRun } from "../../serve.js";
import type { Trial, TrialContext, Trials } from "./trial.js";

/** A server on the store, with one stuck run of the agent. */
export async function serveStuck(database: string, agent: string) {
  const { server, request } = await serve({ server: { database } });
  await request("POST", "/api/v1/events", stuckRun(agent, "r1"));
  return server;
}

/** The agents that have a finding in the store. */
async function troubledIn(database: string): Promise<string[]> {
  const { request } = await serve({ server: { database } });
  return (await request("GET", "/api/v1/findings")).body.items.map(({ agent }) => agent);
}

/** A terminal, and the store that the line means there. */
function storeFor({ line, terminal, newPostgresUrl }: TrialContext) {
  const postgresUrl = line.includes("postgres://") ? newPostgresUrl() : undefined;
  const { run, cwd } = terminal({ postgresUrl, env: { TELLTALE_HOME: "." } });
  return { run, cwd, database: postgresUrl ?? defaultDatabase({ TELLTALE_HOME: cwd }) };
}

const savesWhileServed: Trial = async (context) => {
  const { run, cwd, database } = storeFor(context);
  await serveStuck(database, "orders");
  await run(context.line);
  await run("telltale restore fleet.backup --database copy.db");
  expect(await troubledIn(join(cwd, "copy.db"))).toEqual(["orders"]);
};

const restores: Trial = async (context) => {
  const { run, cwd, database } = storeFor(context);
  await serveStuck(join(cwd, "old.db"), "orders");
  await run("telltale backup fleet.backup --database old.db");
  if (context.line.includes("--replace")) await (await serveStuck(database, "replaced")).close();
  await run(context.line);
  expect(await troubledIn(database)).toEqual(["orders"]);
};

export const BACKUP_TRIALS: Trials = {
  "telltale backup fleet.backup": savesWhileServed,
  "telltale backup fleet.backup --database postgres://telltale@db/fleet": savesWhileServed,
  "telltale restore fleet.backup --replace": restores,
  "telltale restore fleet.backup --database postgres://telltale@db/fleet": restores,
};
