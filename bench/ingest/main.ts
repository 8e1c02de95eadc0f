import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { hardware } from "../hardware.js";
import { markdownTable, rewrite, withResults } from "../pages.js";
import { holds, type Row } from "../speed/measure.js";
import { binOf } from "../speed/processes.js";
import { speedTable } from "../speed/table.js";
import { BATCH_SIZE, measureStore, type Side } from "./measure-store.js";
import { LOAD_HEADER, measureLoad } from "./postgres-load.js";
import { type Server, startServer } from "./server.js";
import { type BenchStore, STORES } from "./stores.js";
import { AgentTraffic } from "./traffic.js";

type StoreName = keyof typeof STORES;

const NAMES = Object.keys(STORES) as StoreName[];
const USAGE = "usage: npm run bench:ingest -- [sqlite postgresql] [--agents <count>] [--random-ids] [--load] [--write]";
const AGENTS = 1000;

/** Prints the results as Markdown. With --write, it also puts them in the docs. Gives 1 if a target is missed. */
export async function main(root: string, args: string[]): Promise<number> {
  const { positionals, values } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      agents: { type: "string" },
      "random-ids": { type: "boolean" },
      load: { type: "boolean" },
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
  if (values.write && args.length > (values.load ? 2 : 1)) {
    throw new Error("--write replaces a whole table, so it takes nothing else but --load");
  }
  const fleet = (hasRandomIds: boolean): AgentTraffic[] =>
    Array.from({ length: agents }, (_, index) => new AgentTraffic(`agent-${index}`, index * 7919, hasRandomIds));
  const publish = (mark: string, text: string): void => {
    console.log(text);
    if (values.write) rewrite(root, "docs/operations.md", (page) => withResults(page, mark, text));
  };

  if (values.load) {
    const table = [LOAD_HEADER];
    for (const ids of ["In order", "Random"]) {
      const cells = await serving(root, "PostgreSQL", (server, { database }) =>
        measureLoad(server, database, fleet(ids === "Random")),
      );
      table.push([ids, ...cells]);
    }
    publish("load", markdownTable(table));
    return 0;
  }
  const rows: Row[] = [];
  for (const name of chosen) {
    const side = ({ url }: Server): Side => ({ url, agents: fleet(values["random-ids"] === true) });
    const measured = await serving(root, name, (old, store) =>
      serving(root, name, (young) => measureStore(name, store, side(old), side(young))),
    );
    rows.push(...measured);
  }
  publish("ingest", `${speedTable({ rows, skipped: [] })}\n\nHardware: ${hardware()}.`);
  return rows.every(holds) ? 0 : 1;
}

/** Does the work with a fresh store and a server on it. */
async function serving<Result>(
  root: string,
  name: StoreName,
  work: (server: Server, store: BenchStore) => Promise<Result>,
): Promise<Result> {
  const scratch = mkdtempSync(join(tmpdir(), "telltale-bench-"));
  const endings: (() => unknown)[] = [() => rmSync(scratch, { recursive: true, force: true })];
  try {
    const store = await STORES[name](scratch, BATCH_SIZE);
    endings.unshift(store.close);
    const server = await startServer(binOf({ root }), scratch, store.database);
    endings.unshift(server.stop);
    return await work(server, store);
  } finally {
    for (const end of endings) await end();
  }
}
