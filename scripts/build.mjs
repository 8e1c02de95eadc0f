// Bundles the entry points into dist/, and writes their type declarations.
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildDashboard } from "./build-dashboard.mjs";
import { buildPythonEngine } from "./build-python.mjs";
import { bundle } from "./bundle.mjs";
import { writeLicenses } from "./licenses.mjs";
import { priceTable } from "./price-table.mjs";
import { BUILD_STAMP, root, runTool, sourceFingerprint } from "./set-up.mjs";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const fingerprint = sourceFingerprint();
const dist = join(root, "dist");
// Whatever else the source imports is bundled: unbundled, zod alone would more than double the start-up time.
const dependencies = Object.keys({
  ...manifest.dependencies,
  ...manifest.optionalDependencies,
  ...manifest.peerDependencies,
});
const prices = await priceTable();
const common = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: "node",
  target: "node20",
  // Otherwise esbuild turns each such literal into a call that compiles the expression anew.
  supported: { "regexp-unicode-property-escapes": true },
  mainFields: ["module", "main"],
  define: { PACKAGE_VERSION: JSON.stringify(manifest.version), ...prices.define },
  logLevel: "warning",
};

rmSync(dist, { recursive: true, force: true });
const { metafile } = await bundle({
  ...common,
  entryPoints: {
    "ai-sdk": "src/guard/frameworks/ai-sdk.ts",
    // The worker threads of a scan. The chunk that starts them finds this file beside itself.
    "chunks/scan-task": "src/traces/scan/tasks/scan-task.ts",
    index: "src/index.ts",
    langchain: "src/guard/frameworks/langchain.ts",
    node: "src/node.ts",
    "openai-agents": "src/guard/frameworks/openai-agents.ts",
    prometheus: "src/prometheus.ts",
    "run-program": "src/cli/run-program.ts",
    runtime: "src/runtime.ts",
    server: "src/server.ts",
  },
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  external: dependencies,
  metafile: true,
});

// The hook starts twice for each tool call, and Node loads one CommonJS file much faster than thirty modules.
const commonJs = { ...common, format: "cjs", outExtension: { ".js": ".cjs" } };
await build({
  ...commonJs,
  entryPoints: ["src/guard/hooks/read-settings.ts", "src/guard/hooks/lazy-dialects.ts"],
  external: dependencies,
});
// OpenCode loads this into its own process.
await bundle({ ...common, entryPoints: { "opencode-plugin": "src/guard/hooks/opencode-plugin/main.ts" } });
const { outputFiles } = await build({
  ...commonJs,
  entryPoints: ["src/cli/guard/hook.ts"],
  plugins: [
    // It brings zod and yaml, and is needed only when a config has changed.
    leaveOut("./read-settings.js", "./read-settings.cjs"),
    leaveOut("./lazy-dialects.js", "./lazy-dialects.cjs"),
  ],
  // Code that comes from V8's cache cannot use import(), and String.raw would see the escapes that are added below.
  supported: { ...common.supported, "dynamic-import": false, "template-literal": false },
  minify: true,
  write: false,
});
// esbuild leaves non-ASCII characters in regular expressions, and a single one doubles the memory that the code takes.
const hookCode = outputFiles[0].text.replace(
  /[^\0-~]/g,
  (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
);
writeFileSync(join(dist, "hook.cjs"), `(function (module, require) {${hookCode}})`);
const hookBuild = createHash("sha256").update(hookCode).digest("hex").slice(0, 16);
await build({
  ...commonJs,
  entryPoints: ["src/cli/telltale.ts"],
  external: ["./run-program.js"],
  define: { HOOK_BUILD: JSON.stringify(hookBuild) },
});

writeLicenses(dist, [prices.input, ...Object.keys(metafile.inputs), ...(await buildDashboard())]);
await buildPythonEngine(build);

// Types are checked by `npm run typecheck`; a type error should not keep anyone from running the code.
runTool("typescript", "tsc", ["--noCheck"]);
writeFileSync(BUILD_STAMP, fingerprint);

/** A plugin that has an import load another built file, instead of bundling it. */
function leaveOut(imported, built) {
  const resolve = ({ path }) => (path === imported ? { path: built, external: true } : undefined);
  return { name: "leave-out", setup: (bundler) => bundler.onResolve({ filter: /^\.\// }, resolve) };
}
