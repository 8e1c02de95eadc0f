// Agents' metrics in an application's own prom-client registry.
import { register } from "prom-client";
import { DEFAULT_SETTINGS } from "./core/config/settings.js";
import { HealthMonitor, readingOf } from "./guard/monitor/health-monitor.js";
import { type MetricsRegistry, registerAgentMetrics } from "./server/metrics/agent-metrics.js";
import type { MeasuredAgent } from "./server/metrics/label-caps.js";

export type { MetricsRegistry };

/** Each defaults to the `metrics` config of the first monitor. */
export interface MetricsOptions {
  /** What every name starts with, before a `_`. */
  prefix?: string;
  /** Further agents' counters go to `agent="other"`, and their gauges are left out. */
  maxAgents?: number;
  /** An agent's further tools go to `tool="other"`. */
  maxTools?: number;
}

/**
 * Adds the metrics of one monitor or several to a prom-client registry, by default the global one.
 * An array or a set is read anew at each scrape, so monitors may join it later. Gives the function that removes them.
 *
 * @example
 * ```ts
 * const registry = new Registry();
 * registerMetrics(new HealthMonitor({ agent: "orders" }), registry);
 * const text = await registry.metrics();
 * ```
 */
export function registerMetrics(
  monitors: HealthMonitor | readonly HealthMonitor[] | ReadonlySet<HealthMonitor>,
  registry: MetricsRegistry = register,
  options: MetricsOptions = {},
): () => void {
  const current = (): HealthMonitor[] =>
    Array.isArray(monitors) || monitors instanceof Set ? [...monitors] : [monitors as HealthMonitor];
  checkMonitors(current());
  if (typeof registry?.registerMetric !== "function") {
    throw new TypeError("The second argument of registerMetrics must be a prom-client Registry.");
  }
  const { metrics } = current()[0]?.settings ?? DEFAULT_SETTINGS;
  const { prefix = metrics.prefix, maxAgents = metrics.maxAgents, maxTools = metrics.maxTools } = options;
  // Without `lastGreenAt`, the gauge uses the reading's own seconds since green, which follow the monitor's clock.
  const read = (): MeasuredAgent[] =>
    current().map((monitor) => ({
      ...readingOf(monitor),
      lastGreenAt: undefined,
      isSteerable: monitor.settings.guard.mode === "enforce",
    }));
  return registerAgentMetrics(registry, read, { prefix, maxAgents, maxTools });
}

function checkMonitors(monitors: readonly unknown[]): void {
  const names = new Set<string>();
  for (const monitor of monitors) {
    if (!(monitor instanceof HealthMonitor)) {
      throw new TypeError("registerMetrics needs a HealthMonitor, or an array or a set of them.");
    }
    if (names.has(monitor.agent)) {
      throw new TypeError(`Two monitors are named "${monitor.agent}". Give each an \`agent\` of its own.`);
    }
    names.add(monitor.agent);
  }
}
