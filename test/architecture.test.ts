import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { BUILT_IN_DETECTORS } from "../src/detectors/built-in.js";
import { ROOT } from "./e2e/telltale.js";

const SRC = join(ROOT, "src");
/** A folder may import only from itself and from those before it. */
const LAYERS = [
  "events",
  "config",
  "facts",
  "detectors",
  "engine",
  "readers",
  "scan",
  "backtest",
  "reports",
  "store",
  "notify",
  "client",
  "metrics",
  "monitor",
  "adapters",
  "runtime",
  "fleet",
  "server",
  "demo",
  "cli",
];

const sources = readdirSync(SRC, { recursive: true })
  .filter((name) => /(?<!\.test)\.ts$/.test(name) && name.includes(sep))
  .map((name) => ({ name, layer: name.split(sep)[0], text: readFileSync(join(SRC, name), "utf8") }));

test("every folder is a known layer", () => {
  expect([...new Set(sources.map(({ layer }) => layer))].sort()).toEqual(LAYERS.toSorted());
});

test("imports point only up the layers", () => {
  const downward = sources.flatMap(({ name, layer, text }) =>
    [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, path]) => relative(SRC, resolve(SRC, dirname(name), path)))
      .filter((target) => !LAYERS.slice(0, LAYERS.indexOf(layer) + 1).includes(target.split(sep)[0]))
      .map((target) => `${name} imports ${target}`),
  );
  expect(downward).toEqual([]);
});

test("the engine and what it stands on have no clock, randomness or I/O", () => {
  const impure = /Date\.now|new Date\(\)|Math\.random|performance\.|crypto\.|process\.env|console\.|fetch\(|"node:/;
  const core = sources.filter(({ layer }) => LAYERS.indexOf(layer) <= LAYERS.indexOf("engine"));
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
  const file = join(SRC, "detectors", id.replaceAll("_", "-"));
  expect(existsSync(`${file}.ts`)).toBe(true);
  expect(readFileSync(`${file}.test.ts`, "utf8")).toContain(`detectorTable("${id}"`);
  expect([rule, wrongWhen]).toEqual([expect.any(String), expect.any(String)]);
});
