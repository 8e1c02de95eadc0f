// Bundles the library as one script for the Python package, which runs it in a bare V8 context.
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./set-up.mjs";

export const PYTHON_ENGINE = join(root, "python", "src", "agent_telltale", "engine");

/** Gives the files that went in. */
export async function buildPythonEngine(common) {
  const { metafile } = await build({
    ...common,
    entryPoints: { engine: "src/guard/embedded/bridge.ts" },
    outdir: PYTHON_ENGINE,
    platform: "neutral",
    format: "iife",
    minify: true,
    // V8 quotes the whole line of an error.
    lineLimit: 200,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}
