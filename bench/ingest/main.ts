import { parseArgs } from "node:util";
import { findPostgres } from "../../test/postgres.js";
import { callersPath } from "../callers-path.js";
import { hardware } from "../hardware.js";
import { markdownTable, rewrite, withResults } from "../pages.js";
import { builtRelease } from "../release.js";
import { readSessions } from "../sessions.js";
import { holds } from "../speed/measure.js";
import { type Results, speedTable } from "../speed/table.js";
import { measureAgainstRelease } from "./against-release.js";
import { measureGrowth } from "./growth.js";
import { LOAD_HEADER, measureLoad } from "./postgres-load.js";
import { type StoreName, withServer } from "./server.js";

const STORES: readonly StoreName[] = ["SQLite", "PostgreSQL"];
const USAGE = "usage: npm run bench:ingest -- [sqlite postgresql] --sessions <folder> [--agents <count>] [--write]";

/** Prints the results as Markdown. With --write, it also puts them in the docs. Gives 1 unless all targets hold. */
export async function main(root: string, args: string[]): Promise<number> {
  const { positionals, values } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      sessions: { type: "string", default: "sessions" },
      agents: { type: "string", default: "100" },
      write: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const chosen = STORES.filter((name) => positionals.length === 0 || positionals.includes(name.toLowerCase()));
  const agents = Number(values.agents);
  if (chosen.length < positionals.length || !(Number.isInteger(agents) && agents > 0)) throw new Error(USAGE);
  if (values.write && positionals.length > 0) throw new Error("--write replaces whole tables, so it takes no names");

  const sessions = await readSessions(callersPath(values.sessions));
  const releaseRoot = builtRelease(root, chosen.includes("SQLite") ? "SQLite" : undefined);
  const results: Results = { rows: [], skipped: [] };
  const loads: string[][] = [];
  for (const store of chosen) {
    if (store === "PostgreSQL" && findPostgres() === undefined) {
      results.skipped.push({ name: "postgresql", reason: "PostgreSQL is not installed." });
      continue;
    }
    const cost = await withServer(root, store, (current) =>
      withServer(releaseRoot, store, (release) => measureAgainstRelease(store, { current, release }, sessions)),
    );
    const growth = await withServer(root, store, (large) =>
      withServer(root, store, (small) => measureGrowth(store, large, small, agents)),
    );
    results.rows.push(cost, ...growth);
    if (store !== "PostgreSQL" || process.platform !== "linux") continue;
    for (const ids of ["In order", "Random"] as const) {
      loads.push(await withServer(root, store, (server) => measureLoad(server, sessions, ids)));
    }
  }

  const tables = new Map([["ingest", `${speedTable(results)}\n\nHardware: ${hardware()}.`]]);
  if (loads.length > 0) tables.set("load", markdownTable([LOAD_HEADER, ...loads]));
  console.log([...tables.values()].join("\n\n"));
  if (results.skipped.length > 0) {
    if (values.write) console.error("The docs are left as they are, since not all was measured.");
    return 1;
  }
  for (const [mark, text] of values.write ? tables : []) {
    rewrite(root, "docs/operations.md", (page) => withResults(page, mark, text));
  }
  return results.rows.every(holds) ? 0 : 1;
}
