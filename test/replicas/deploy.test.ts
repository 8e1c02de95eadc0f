// No container engine is at hand, so these hold only that the files agree with each other and with the product.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../../src/node.js";
import { ROOT } from "../e2e/telltale.js";
import { describeWithPrograms } from "../programs.js";

const DEPLOY = join(ROOT, "deploy");
const SCRAPE_CONFIG = "prometheus/prometheus.compose.yml";
const read = (name: string) => readFileSync(join(DEPLOY, name), "utf8");
const { services } = parse(read("compose.yml"), { merge: true });

test("the Dockerfile copies just what its ignore file lets through, and all of that exists", () => {
  const copied = [...read("Dockerfile").matchAll(/^COPY (?!--from)(.+) \S+$/gm)].flatMap(([, from]) => from.split(" "));
  expect(copied).toEqual(read("Dockerfile.dockerignore").match(/(?<=^!).+/gm));
  expect(copied.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test("Compose mounts files that exist, gives the replicas a valid config, and has each of them scraped", () => {
  const mounted = Object.values(services).flatMap(({ volumes }) => volumes.map((volume) => volume.split(":")[0]));
  expect(mounted.filter((path) => path.startsWith("./") && !existsSync(join(DEPLOY, path)))).toEqual([]);
  expect(loadConfig(join(DEPLOY, "telltale.yaml"))).toHaveProperty("server.publicUrl");
  const replicas = Object.keys(services).filter((name) => services[name].build);
  const [{ targets }] = parse(read(SCRAPE_CONFIG)).scrape_configs[0].static_configs;
  expect(targets).toEqual(replicas.map((name) => `${name}:4318`));
});

describeWithPrograms(["promtool"], "promtool", () => {
  test("accepts the scrape config of Compose", () => {
    const { status, stderr } = spawnSync("promtool", ["check", "config", "--syntax-only", join(DEPLOY, SCRAPE_CONFIG)]);
    expect(status, String(stderr)).toBe(0);
  });
});
