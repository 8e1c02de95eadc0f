// Real monitors on a clock of the test's own, and what a scrape of them says.
import { DEFAULT_SETTINGS } from "../../src/core/config/settings.js";
import { HealthMonitor, readingOf } from "../../src/guard/monitor/health-monitor.js";
import { ServerMetrics, type ServerMetricsOptions } from "../../src/server/metrics/server-metrics.js";
import { type Script, START } from "../scenario.js";

/** Names that could end a label, forge a line, or be taken for something else. */
export const AWKWARD_NAMES = [
  'say "hi"',
  "C:\\new\\table\\",
  'x"} 1\nforged_metric{a="b',
  "a,tool:b",
  "{{ $labels }}",
  "заказы 注文 🛒",
  "tab\tand\rreturn",
  "__proto__",
  "constructor",
  "other",
];

export class Fleet {
  readonly monitors = new Map<string, HealthMonitor>();
  time = START;

  constructor(private readonly config: object = {}) {}

  monitor(agent: string): HealthMonitor {
    const options = { ...this.config, agent, logger: null, autoTick: false, now: () => this.time };
    if (!this.monitors.has(agent)) this.monitors.set(agent, new HealthMonitor(options));
    return this.monitors.get(agent);
  }

  play(agent: string, ...script: Script): this {
    const monitor = this.monitor(agent);
    for (const input of script.flat(Number.POSITIVE_INFINITY)) {
      if ("wait" in input) this.time += input.wait * 1000;
      const problem = "wait" in input ? undefined : monitor.record(input).problem;
      if (problem) throw new Error(problem);
    }
    return this;
  }

  /** As a store gives them back. */
  readings() {
    return JSON.parse(JSON.stringify([...this.monitors.values()].map(readingOf)));
  }

  server(metrics: object = {}, options: Partial<ServerMetricsOptions> = {}): ServerMetrics {
    return new ServerMetrics({
      settings: { ...DEFAULT_SETTINGS, metrics: { ...DEFAULT_SETTINGS.metrics, ...metrics } },
      readings: async () => this.readings(),
      deliveries: async () => ({ pending: 2, dead: 1 }),
      now: () => this.time,
      ...options,
    });
  }
}

/** Each line's value, by its name and labels, without the default prefix. A series that comes twice is an error. */
export function valuesIn(text: string): Record<string, number> {
  const values: Record<string, number> = {};
  for (const line of text.split("\n").filter((each) => /^[^#]/.test(each))) {
    const series = line.slice(0, line.lastIndexOf(" ")).replace(/^telltale_/, "");
    if (series in values) throw new Error(`${series} comes twice`);
    values[series] = Number(line.slice(line.lastIndexOf(" ")));
  }
  return values;
}
