// pip runs this before it packs the Python package. In a fresh clone, such as pip makes of a git URL, it builds only
// the engine, since installing all the development tools takes far longer.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildPythonEngine, ENGINE_PACKAGES } from "./build-python.mjs";
import { installAndBuild, NPM_OPTIONS, root, run } from "./set-up.mjs";

if (existsSync(join(root, "node_modules"))) installAndBuild();
else {
  const folder = mkdtempSync(join(tmpdir(), "telltale-engine-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const wanted = ENGINE_PACKAGES.map((name) => `${name}@${packages[`node_modules/${name}`].version}`);
  const flags = ["--prefix=.", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
  run("npm", ["install", ...flags, ...wanted], { ...NPM_OPTIONS, cwd: folder });
  const { build } = createRequire(join(folder, "package.json"))("esbuild");
  await buildPythonEngine(build, [join(folder, "node_modules")]);
}
