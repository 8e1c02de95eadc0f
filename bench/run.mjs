// `node bench/run.mjs <entry> [arguments]` runs `main(root, arguments)` of bench/<entry>.ts, which gives the exit code.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installAndBuild, root, setUpSqlite } from "../scripts/set-up.mjs";

const [entry, ...args] = process.argv.slice(2);
installAndBuild();
if (/^(?:ingest|otlp)\//.test(entry)) await setUpSqlite();
// Benchmarks use the source itself, so they are bundled first.
const { bundle } = await import("../scripts/bundle.mjs");
const { priceTable } = await import("../scripts/price-table.mjs");
const outfile = join(root, "node_modules", ".cache", "telltale-bench", `${entry}.mjs`);
await bundle({
  entryPoints: [join(root, "bench", `${entry}.ts`)],
  outfile,
  define: (await priceTable()).define,
  packages: "external",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
const { main } = await import(pathToFileURL(outfile).href);
try {
  process.exitCode = await main(root, args);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
}
