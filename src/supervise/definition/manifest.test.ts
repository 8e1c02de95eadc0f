// biome-ignore-all lint/suspicious/noTemplateCurlyInString: manifests refer to variables this way
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startScriptedModel } from "../../../examples/scripted-model.mjs";
import { replyOf, scratchFolder, startWork } from "../../../test/work-bench.js";
import { defineDetector } from "../../core/detectors/detector.js";
import { loadManifest } from "./manifest.js";

const TEXT = "name: café\ncommand: [./run, --fast]\nrun_timeout: 2m\nhealth:\n  on_anomaly: pause\n";
const example = (name) => loadManifest(fileURLToPath(new URL(`../../../examples/agents/${name}`, import.meta.url)));

function saved(content) {
  const path = join(scratchFolder(), "a.agent");
  writeFileSync(path, content);
  return path;
}

test.each([
  ["plain", TEXT],
  ["with a BOM and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["as UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["as big-endian UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
])("reads a manifest saved %s", (_how, content) => {
  const path = saved(content);
  expect(loadManifest(path)).toEqual({
    name: "café",
    command: ["./run", "--fast"],
    cwd: dirname(path),
    runTimeout: "2m",
    health: { onAnomaly: "pause" },
  });
});

test("cwd starts at the manifest, and variables are expanded", () => {
  const path = saved("name: a\ncommand: [x]\ncwd: ${FOLDER}/b\nconcurrency: ${N:-4}");
  expect(loadManifest(path, { env: { FOLDER: "in" } })).toMatchObject({
    cwd: join(dirname(path), "in", "b"),
    concurrency: 4,
  });
});

test.each([
  ["health:\n  stuck_threshold: 1", ":4: health.stuckThreshold must be a whole number"],
  ["\nrun_timout: 5s", ':4: run_timout is not a known key; the nearest valid one is "runTimeout"'],
  ["triggers:\n  - interval: 1m\n  - cron: every day", ":5: triggers.1.cron must be a cron expression"],
  ["triggers:\n  - cron: */5 * * * *", ":4: not valid YAML or JSON: */5 names no anchor; put a pattern"],
  ["restart_policy: always", ":3: restartPolicy must be one of never, on_failure"],
  ["env:\n  KEY: ${MISSING}", ":4: env.KEY uses ${MISSING}, which is not set"],
])("names the file, line and key of the mistake in %j", (rest, message) => {
  const path = saved(`name: a\ncommand: [x]\n${rest}\n`);
  expect(() => loadManifest(path, { env: {} })).toThrow(path + message);
});

test("an empty or missing file is a clear error", () => {
  expect(() => loadManifest(saved(""))).toThrow("a.agent:1: a process must be a map of keys");
  expect(() => loadManifest(join(scratchFolder(), "b.agent"))).toThrow("b.agent: cannot be read: no such file");
});

test("a manifest may set a custom detector that it is told of", () => {
  const own = defineDetector({ id: "own", severity: "low", summary: "Mine", advice: "None", on: {} });
  const path = saved("name: a\ncommand: [ls]\ndetectors:\n  own: { severity: high }");
  expect(() => loadManifest(path)).toThrow("detectors.own");
  expect(loadManifest(path, { customDetectors: [own] }).detectors).toEqual({ own: { severity: "high" } });
});

test("the manifests in the manual load", () => {
  const page = readFileSync(new URL("../../../docs/manifests.md", import.meta.url), "utf8");
  const names = [...page.matchAll(/^```yaml\n(.*?)^```$/gms)].map(
    ([, text]) => loadManifest(saved(text), { env: {} }).name,
  );
  expect(names).toEqual(["inbox", "orders", "digest"]);
});

test("the example command runs, and sends its events", async () => {
  const { reply, run } = await startWork(example("word-count.agent"), { file: "word-count.mjs" });
  expect(await reply).toMatch(/^word-count\.mjs has \d+ words\.$/);
  expect(run.report()).toContain("read_file");
});

test("the example model runs its tool", async () => {
  const server = await startScriptedModel([{ toolCalls: [{ name: "disk_usage" }] }, "All clear."]);
  onTestFinished(server.close);
  expect(await replyOf({ ...example("disk-watch.agent"), baseUrl: server.baseUrl })).toBe("All clear.");
  expect(server.requests[1].messages.at(-1).role).toBe("tool");
  expect(server.requests[0].tools[0].function.name).toBe("disk_usage");
});
