import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { Counter, Registry, register } from "prom-client";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../test/e2e/telltale.js";
import { Fleet, valuesIn } from "../test/metrics/fleet.js";
import { call, wait } from "../test/scenario.js";
import { registerMetrics } from "./prometheus.js";

test("a monitor's metrics stand beside the application's own, and follow the monitor's clock", async () => {
  const fleet = new Fleet();
  const registry = new Registry();
  new Counter({ name: "shop_orders_total", help: "Orders.", registers: [registry] }).inc(3);
  registerMetrics(fleet.monitor("orders"), registry);
  fleet.play("orders", { type: "check", kind: "lint", exitCode: 0 }, wait(42));
  expect(valuesIn(await registry.metrics())).toMatchObject({
    shop_orders_total: 3,
    'agent_time_since_last_green_seconds{agent="orders"}': 42,
  });
});

test("the global registry is the default, and the metrics can be removed again", async () => {
  const remove = registerMetrics(new Fleet().monitor("orders"));
  expect(valuesIn(await register.metrics()).agents).toBe(1);
  remove();
  expect(register.getMetricsAsArray()).toEqual([]);
});

test("monitors may join and leave a set", async () => {
  const fleet = new Fleet();
  const [monitors, registry] = [new Set(), new Registry()];
  registerMetrics(monitors, registry);
  monitors.add(fleet.monitor("a")).add(fleet.monitor("b"));
  expect(valuesIn(await registry.metrics()).agents).toBe(2);
  monitors.delete(fleet.monitor("a"));
  expect(await registry.metrics()).not.toContain('agent="a"');
});

test("options outrank the first monitor's config", async () => {
  const fleet = new Fleet({ metrics: { prefix: "sandbox", maxAgents: 1 } });
  const registry = new Registry();
  registerMetrics([fleet.monitor("a"), fleet.monitor("b")], registry);
  registerMetrics([fleet.monitor("a"), fleet.monitor("b")], registry, { prefix: "shop", maxAgents: 2 });
  expect(valuesIn(await registry.metrics())).toMatchObject({ sandbox_agents_omitted: 1, shop_agents_omitted: 0 });
});

test("a registry from another copy of prom-client works", async () => {
  const outfile = join(folderWith(), "prom-client.cjs");
  const entryPoints = [createRequire(import.meta.url).resolve("prom-client")];
  await build({ entryPoints, outfile, bundle: true, platform: "node" });
  const registry = new (createRequire(import.meta.url)(outfile).Registry)();
  expect(registry).not.toBeInstanceOf(Registry);
  registerMetrics(new Fleet().play("a", call("grep", 1)).monitor("a"), registry);
  expect(valuesIn(await registry.metrics())['tool_duration_seconds_count{agent="a",tool="grep"}']).toBe(1);
});

test("each mistake is named", () => {
  const [monitor, registry] = [new Fleet().monitor("a"), new Registry()];
  expect(() => registerMetrics(registry, monitor)).toThrow("needs a HealthMonitor");
  expect(() => registerMetrics(monitor, { prefix: "shop" })).toThrow("must be a prom-client Registry");
  expect(() => registerMetrics([monitor, new Fleet().monitor("a")], registry)).toThrow('Two monitors are named "a"');
  expect(() => registerMetrics(monitor, registry, { prefix: "my-shop" })).toThrow('The prefix "my-shop"');
  expect(() => registerMetrics(monitor, registry, { maxTools: 0 })).toThrow("maxTools must be at least 1");
  expect(registry.getMetricsAsArray()).toEqual([]);
  registerMetrics(monitor, registry);
  expect(() => registerMetrics(monitor, registry)).toThrow("Register all agents in one call");
});

test("the built subpath works with the built root", () => {
  const program = `
    import { HealthMonitor } from "agent-telltale";
    import { registerMetrics } from "agent-telltale/prometheus";
    import { register } from "prom-client";
    registerMetrics(new HealthMonitor({ agent: "orders" }));
    console.log(await register.metrics());`;
  const options = { cwd: ROOT, input: program, encoding: "utf8" } as const;
  const { stdout, stderr } = spawnSync(process.execPath, ["--input-type=module"], options);
  expect(stderr).toBe("");
  expect(stdout).toContain('telltale_agent_ever_green{agent="orders"} 0');
});
