// `npm run bench:peers -- <corpus folder> [--write]`. The benchmark uses the source's own readers, so it is bundled first.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root } from "../scripts/set-up.mjs";

const outfile = join(root, "node_modules", ".cache", "telltale-bench", "main.mjs");
await build({
  entryPoints: [join(root, "bench", "main.ts")],
  outfile,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
const { main } = await import(pathToFileURL(outfile).href);
process.exitCode = await main(root, process.argv.slice(2));
