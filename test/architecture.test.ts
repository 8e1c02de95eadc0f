import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { BUILT_IN_DETECTORS } from "../src/core/detectors/built-in.js";
import { ROOT } from "./e2e/telltale.js";

const SRC = join(ROOT, "src");
/** A folder may import only from itself and from those before it. */
const LAYERS = [
  ...["events", "config", "facts", "detectors", "engine"].map((name) => `core/${name}`),
  ...["readers", "scan", "backtest", "compare", "reports"].map((name) => `traces/${name}`),
  ...["notify", "client", "monitor", "frameworks", "hooks", "mcp", "embedded"].map((name) => `guard/${name}`),
  "supervise",
  ...["store", "notify", "metrics", "fleet", "http", "demo"].map((name) => `server/${name}`),
  "cli",
];

const layerOf = (name: string) => LAYERS.find((layer) => name.replaceAll(sep, "/").startsWith(`${layer}/`));

const sources = readdirSync(SRC, { recursive: true })
  .filter((name) => /(?<!\.test)\.ts$/.test(name) && name.includes(sep))
  .map((name) => {
    const text = readFileSync(join(SRC, name), "utf8");
    const imports = [...text.matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(([, path]) =>
      relative(SRC, resolve(SRC, dirname(name), `${path}.ts`)),
    );
    return { name, layer: layerOf(name), text, imports };
  });

test("every folder is a known layer", () => {
  expect([...new Set(sources.map(({ layer }) => layer))].sort()).toEqual(LAYERS.toSorted());
});

test("imports point only up the layers", () => {
  const downward = sources.flatMap(({ name, layer, imports }) =>
    imports
      .filter((target) => !LAYERS.slice(0, LAYERS.indexOf(layer) + 1).includes(layerOf(target)))
      .map((target) => `${name} imports ${target}`),
  );
  expect(downward).toEqual([]);
});

test("no files import each other in a circle, not even for types", () => {
  // Files that import none of those that are left are taken away, until only circles and what leads to them remain.
  const left = new Map(sources.map(({ name, imports }) => [name, imports]));
  for (let size = 0; size !== left.size; ) {
    size = left.size;
    for (const [name, imports] of left) if (!imports.some((target) => left.has(target))) left.delete(name);
  }
  expect([...left.keys()]).toEqual([]);
});

test("the engine and what it stands on have no clock, randomness or I/O", () => {
  const impure = /Date\.now|new Date\(\)|Math\.random|performance\.|crypto\.|process\.env|console\.|fetch\(|"node:/;
  const core = sources.filter(({ layer }) => layer.startsWith("core/"));
  expect(core.filter(({ text }) => impure.test(text)).map(({ name }) => name)).toEqual([]);
});

test("the built root entry point bundles for a runtime without Node's modules", async () => {
  const entryPoints = [join(ROOT, "dist", "index.js")];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    write: false,
    platform: "browser",
    format: "esm",
    logLevel: "silent",
  });
  expect(outputFiles[0].text).toContain("HealthMonitor");
});

test.each(BUILT_IN_DETECTORS)("$id has a file, a table of cases and an explanation", ({ id, rule, wrongWhen }) => {
  const file = join(SRC, "core", "detectors", id.replaceAll("_", "-"));
  expect(existsSync(`${file}.ts`)).toBe(true);
  expect(readFileSync(`${file}.test.ts`, "utf8")).toContain(`detectorTable("${id}"`);
  expect([rule, wrongWhen]).toEqual([expect.any(String), expect.any(String)]);
});
