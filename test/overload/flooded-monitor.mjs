// Feeds a flood to the built library, and prints its size half-way and at the end.
import { Registry } from "prom-client";
import { HealthMonitor } from "../../dist/index.js";
import { registerMetrics } from "../../dist/prometheus.js";
import { FLOODS } from "./floods.mjs";
import { memoryInMib } from "./memory-probe.mjs";

const [name, rounds] = [process.argv[2], Number(process.argv[3])];
const monitor = new HealthMonitor({ logger: null, autoTick: false, guard: { mode: "observe" } });
const faults = new Set();
monitor.on("fault", ({ message }) => faults.add(message));
const registry = new Registry();
registerMetrics(monitor, registry);
const sizes = [];
for (let n = 0; n < rounds; n++) {
  for (const event of FLOODS[name](n)) monitor.record(event);
  if ((n + 1) % (rounds / 2) !== 0) continue;
  const memory = memoryInMib();
  const series = (await registry.metrics()).match(/^\w/gm).length;
  sizes.push({ ...memory, series });
}
for (const message of faults) console.error(message);
console.log(JSON.stringify(sizes));
