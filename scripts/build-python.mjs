// Bundles the library as one script for the Python package, which runs it in a bare V8 context.
import { join } from "node:path";
import { writeLicenses } from "./licenses.mjs";
import { PRICES_PACKAGE, priceTable } from "./price-table.mjs";
import { root } from "./set-up.mjs";

/** All that this build needs. For pip, prepare-python.mjs installs only these. */
export const ENGINE_PACKAGES = [
  "@exodus/bytes",
  PRICES_PACKAGE,
  "core-js",
  "diff",
  "esbuild",
  "fastest-levenshtein",
  "yaml",
  "zod",
];

/** `build` is esbuild's, and `nodePaths` are further folders of packages. */
export async function buildPythonEngine(build, nodePaths = []) {
  const outdir = join(root, "python", "src", "agent_telltale", "engine");
  const prices = await priceTable(nodePaths);
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { engine: "src/guard/embedded/bridge.ts" },
    outdir,
    nodePaths,
    define: prices.define,
    bundle: true,
    platform: "neutral",
    mainFields: ["module", "main"],
    format: "iife",
    minify: true,
    // V8 quotes the whole line of an error.
    lineLimit: 200,
    metafile: true,
    logLevel: "warning",
  });
  const inputs = [prices.input, ...Object.keys(metafile.inputs)];
  const isListed = (path) => ENGINE_PACKAGES.some((name) => path.includes(`node_modules/${name}/`));
  const unlisted = inputs.find((path) => path.includes("node_modules/") && !isListed(path));
  if (unlisted) throw new Error(`Add the package of ${unlisted} to ENGINE_PACKAGES in scripts/build-python.mjs.`);
  writeLicenses(outdir, inputs);
}
