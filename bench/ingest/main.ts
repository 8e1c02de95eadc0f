import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { hardware } from "../hardware.js";
import { rewrite, withResults } from "../pages.js";
import { holds, type Row } from "../speed/measure.js";
import { binOf } from "../speed/processes.js";
import { speedTable } from "../speed/table.js";
import { BATCH_SIZE, measureStore } from "./measure-store.js";
import { startServer } from "./server.js";
import { STORES } from "./stores.js";
import { AgentTraffic } from "./traffic.js";

type StoreName = keyof typeof STORES;

const NAMES = Object.keys(STORES) as StoreName[];
const USAGE = "usage: npm run bench:ingest -- [sqlite postgresql] [--agents <count>] [--random-ids] [--write]";
const AGENTS = 1000;

/** Prints the results as Markdown. With --write, it also puts them in the docs. Gives 1 if a target is missed. */
export async function main(root: string, args: string[]): Promise<number> {
  const { positionals, values } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      agents: { type: "string" },
      "random-ids": { type: "boolean" },
      write: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const chosen = NAMES.filter((name) => positionals.length === 0 || positionals.includes(name.toLowerCase()));
  const agents = Number(values.agents ?? AGENTS);
  if (chosen.length < positionals.length || !(Number.isInteger(agents) && agents > 0)) throw new Error(USAGE);
  if (values.write && args.length > 1) throw new Error("--write replaces the whole table, so it takes nothing else");

  const rows: Row[] = [];
  const trafficOf = (_: unknown, index: number): AgentTraffic =>
    new AgentTraffic(`agent-${index}`, index * 7919, values["random-ids"] === true);
  for (const name of chosen) rows.push(...(await measure(root, name, Array.from({ length: agents }, trafficOf))));
  const text = `${speedTable({ rows, skipped: [] })}\n\nHardware: ${hardware()}.`;
  console.log(text);
  if (values.write) rewrite(root, "docs/operations.md", (page) => withResults(page, "ingest", text));
  return rows.every(holds) ? 0 : 1;
}

async function measure(root: string, name: StoreName, agents: AgentTraffic[]): Promise<Row[]> {
  const scratch = mkdtempSync(join(tmpdir(), "telltale-bench-"));
  const endings: (() => unknown)[] = [() => rmSync(scratch, { recursive: true, force: true })];
  try {
    const store = await STORES[name](scratch, BATCH_SIZE);
    endings.unshift(store.close);
    const server = await startServer(binOf({ root }), scratch, store.database);
    endings.unshift(server.stop);
    return await measureStore(name, store, server.url, agents);
  } finally {
    for (const end of endings) await end();
  }
}
