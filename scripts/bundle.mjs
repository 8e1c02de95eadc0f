// esbuild writes every top-level `const` as `var`, whose value V8 must then load and check at each use.
// Turning them back makes the engine some 5% faster.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { root } from "./set-up.mjs";

/** The comment with which esbuild opens each module of a bundle. */
const MODULE_START = /^(?=\/\/ .+\.\w+$)/m;

/** esbuild's `build` for ES modules. */
export async function bundle(options) {
  const result = await build({ ...options, absWorkingDir: root, bundle: true, format: "esm", write: false });
  for (const { path, text } of result.outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text.split(MODULE_START).map(withConstants).join(""));
  }
  return result;
}

/** Other people's modules stay as they are, and so does any of ours that has a variable at its top level. */
function withConstants(code) {
  const path = /^\/\/ (src\/\S+)/.exec(code)?.[1];
  if (path === undefined || /^(?:export )?(?:let|var|enum|namespace) /m.test(readFileSync(join(root, path), "utf8")))
    return code;
  return code.replace(/^var (?=[\w$]+ = |[[{])/gm, "const ");
}
