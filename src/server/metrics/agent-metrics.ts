import { AGENT_FAMILIES } from "./agent-families.js";
import { type Caps, labelAgents, type MeasuredAgent } from "./label-caps.js";
import type { Family, Labels, Scrape } from "./series.js";

/** What is needed of a prom-client `Registry`. Any copy of prom-client will do. */
export interface MetricsRegistry {
  registerMetric(metric: never): void;
  getSingleMetric(name: string): unknown;
  removeSingleMetric(name: string): void;
}

interface AgentMetricsOptions extends Caps {
  prefix: string;
  /** The clock, in Unix milliseconds. Default `Date.now`. */
  now?: () => number;
}

interface CollectedMetric extends Pick<Family, "name" | "help" | "type"> {
  aggregator: string;
  values: { metricName?: string; labels: Labels; value: number }[];
}

const PREFIX = /^[a-zA-Z_][a-zA-Z0-9_]*$/;

/**
 * Adds the agents' metrics to a registry, and gives the function that removes them.
 * `source` is read once for each scrape, and gives the oldest agent first.
 */
export function registerAgentMetrics(
  registry: MetricsRegistry,
  source: () => Promise<readonly MeasuredAgent[]> | readonly MeasuredAgent[],
  options: AgentMetricsOptions,
): () => void {
  checkOptions(options);
  const { prefix, now = () => Date.now() } = options;
  const read = async (): Promise<Scrape> => ({ agents: labelAgents(await source(), options), now: now() });
  let current: Promise<Scrape> | undefined;
  // A registry calls `get` on all its metrics before it awaits any, so calls in the same tick share one read.
  const scrape = (): Promise<Scrape> => {
    if (current === undefined) queueMicrotask(() => (current = undefined));
    current ??= read();
    return current;
  };

  const metrics = AGENT_FAMILIES.map((family) => new StoredMetric(`${prefix}_${family.name}`, family, scrape));
  const names = metrics.map(({ name }) => name);
  const taken = names.find((name) => registry.getSingleMetric(name) !== undefined);
  if (taken !== undefined) {
    throw new Error(`The registry already has ${taken}. Register all agents in one call, or use another prefix.`);
  }
  for (const metric of metrics) registry.registerMetric(metric as never);
  return () => {
    for (const name of names.splice(0)) registry.removeSingleMetric(name);
  };
}

function checkOptions({ prefix, maxAgents, maxTools }: AgentMetricsOptions): void {
  if (typeof prefix !== "string" || !PREFIX.test(prefix)) {
    throw new TypeError(`The prefix ${JSON.stringify(prefix)} must be letters, digits and "_", with no digit first.`);
  }
  for (const [name, cap] of Object.entries({ maxAgents, maxTools })) {
    if (!(cap >= 1)) throw new TypeError(`${name} must be at least 1, not ${cap}.`);
  }
}

/**
 * A metric whose values are kept elsewhere. prom-client's own classes cannot take a histogram's stored buckets, and
 * they mistake two series for one when a label's value holds a comma and another label's name.
 */
class StoredMetric {
  readonly help: string;
  readonly type: Family["type"];
  /** How prom-client merges the workers of a cluster. */
  readonly aggregator: string;

  constructor(
    /** Writable, because an OpenMetrics registry removes `_total` from a counter's name. */
    public name: string,
    private readonly family: Family,
    private readonly scrape: () => Promise<Scrape>,
  ) {
    this.help = family.help;
    this.type = family.type;
    this.aggregator = family.type === "gauge" ? "max" : "sum";
  }

  async get(): Promise<CollectedMetric> {
    const scrape = await this.scrape();
    const { name, help, type, aggregator } = this;
    const values = this.family
      .collect(scrape)
      .map(({ labels, value, suffix }) => ({ metricName: suffix && name + suffix, labels, value }));
    return { name, help, type, aggregator, values };
  }

  /** A registry's `resetMetrics()` calls this. The values belong to the agents, so there is nothing to reset. */
  reset(): void {}
}
