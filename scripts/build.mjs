// Bundles the entry points into dist/, and writes their type declarations.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildDashboard } from "./build-dashboard.mjs";
import { BUILD_STAMP, root, runTool, sourceFingerprint } from "./set-up.mjs";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const fingerprint = sourceFingerprint();
const dist = join(root, "dist");

rmSync(dist, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: {
    "ai-sdk": "src/adapters/ai-sdk.ts",
    index: "src/index.ts",
    langchain: "src/adapters/langchain.ts",
    node: "src/node.ts",
    "openai-agents": "src/adapters/openai-agents.ts",
    prometheus: "src/prometheus.ts",
    "read-settings": "src/adapters/hooks/read-settings.ts",
    runtime: "src/runtime.ts",
    server: "src/server.ts",
    telltale: "src/cli/telltale.ts",
  },
  outdir: dist,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Whatever else the source imports is bundled: unbundled, zod alone would more than double the start-up time.
  external: Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.peerDependencies }),
  mainFields: ["module", "main"],
  define: { PACKAGE_VERSION: JSON.stringify(manifest.version) },
  metafile: true,
  logLevel: "warning",
});

// The hook starts twice for each tool call, and Node loads one CommonJS file much faster than thirty modules.
await build({
  absWorkingDir: root,
  entryPoints: ["src/cli/hook.ts"],
  outfile: join(dist, "hook.cjs"),
  bundle: true,
  platform: "node",
  target: "node20",
  // It brings zod and yaml, and is needed only when a config has changed.
  external: ["./read-settings.js"],
  mainFields: ["module", "main"],
  define: { PACKAGE_VERSION: JSON.stringify(manifest.version) },
  logLevel: "warning",
});

const inputs = [...Object.keys(metafile.inputs), ...(await buildDashboard())];
const bundled = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licenses = [...bundled].sort().map((folder) => {
  const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(root, folder, file), "utf8")}`;
});
writeFileSync(join(dist, "THIRD_PARTY_LICENSES.txt"), licenses.join("\n\n"));

// Types are checked by `npm run typecheck`; a type error should not keep anyone from running the code.
runTool("typescript", "tsc", ["--noCheck"]);
writeFileSync(BUILD_STAMP, fingerprint);
