import { setImmediate } from "node:timers/promises";
import { AGENT_FAMILIES } from "./agent-families.js";
import type { Scrape } from "./series.js";

/** Lines that are joined early cost the garbage collector far less. */
const CHUNK_LINES = 200;

/**
 * The agents' metrics exactly as prom-client would write them. For a large fleet its writer is several times slower,
 * and holds up ingest until it is done; this one lets other work in after each metric.
 */
export async function agentText(scrape: Scrape, prefix: string): Promise<string> {
  const chunks: string[] = [];
  for (const family of AGENT_FAMILIES) {
    const name = `${prefix}_${family.name}`;
    const lines = [`# HELP ${name} ${family.help}`, `# TYPE ${name} ${family.type}`];
    family.collect(scrape, ({ labelText }, value, suffix, le) => {
      const labels = le ? `${labelText},le="${le}"` : labelText;
      const number = value === Number.POSITIVE_INFINITY ? "+Inf" : value;
      if (lines.length === CHUNK_LINES) chunks.push(lines.splice(0).join("\n"));
      lines.push(`${name}${suffix ?? ""}${labels && `{${labels}}`} ${number}`);
    });
    chunks.push(lines.join("\n"), "");
    await setImmediate();
  }
  return chunks.join("\n");
}
