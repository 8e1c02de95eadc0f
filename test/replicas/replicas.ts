// Servers in this process that share one database. Those that are killed are in test/faults.
import { vi } from "vitest";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { AgentRuntime } from "../../src/runtime.js";
import { serve } from "../serve.js";

export const REPLY = "The three feeds hold nothing that is new.";

export const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 25 });

/** `feeds` is the definition of a process of that name. The first replica to start has every lease. */
export async function replicaOn(database: string, { feeds, now, server, ...config } = {}) {
  const runtime = new AgentRuntime({ stopTimeout: 0 });
  const process = feeds && runtime.addProcess({ name: "feeds", ...feeds });
  const served = await serve({ ...config, server: { ...server, database } }, { runtime, now });
  const send = async (events) => (await served.request("POST", "/api/v1/events", events)).body;
  return { ...served, runtime, process, send, client: new OrchestrationClient({ url: served.url }) };
}
