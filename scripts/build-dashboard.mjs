// Bundles the web page into dist/dashboard/. Its URLs are relative, so that it works under a proxy's path prefix.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { root } from "./set-up.mjs";

/** Returns the paths of the files that went into the bundle. */
export async function buildDashboard() {
  const folder = join(root, "dist", "dashboard");
  rmSync(folder, { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["dashboard/main.tsx", "dashboard/icon.svg"],
    outdir: join(folder, "assets"),
    entryNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    // The first with light-dark() and URL.canParse.
    target: ["chrome123", "firefox120", "safari17.5"],
    metafile: true,
    logLevel: "warning",
  });
  let page = readFileSync(join(root, "dashboard", "index.html"), "utf8");
  for (const path of Object.keys(metafile.outputs)) {
    const name = basename(path);
    page = page.replace(`"${name.replace(/-.*/, "")}${extname(name)}"`, `"assets/${name}"`);
  }
  writeFileSync(join(folder, "index.html"), page);
  return Object.keys(metafile.inputs);
}

if (resolve(process.argv[1]) === fileURLToPath(import.meta.url)) await buildDashboard();
