import { setImmediate } from "node:timers/promises";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Settings } from "../../core/config/settings.js";
import { registerAgentMetrics } from "./agent-metrics.js";
import type { MeasuredAgent } from "./label-caps.js";

const EVENT_OUTCOMES = ["accepted", "duplicate", "rejected"] as const;
const SPAN_OUTCOMES = ["accepted", "dropped", "rejected"] as const;
const REFUSALS = ["unauthorized", "forbidden", "too_large", "invalid", "overloaded", "store"] as const;
const INGEST_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
/** Half of Prometheus' default scrape timeout, so that a store that hangs is reported as such. */
const STORE_WAIT_MS = 5000;

export interface ServerMetricsOptions {
  settings: Settings;
  /** Oldest agent first. */
  readings(): Promise<MeasuredAgent[]>;
  deliveries(): Promise<{ pending: number; dead: number }>;
  /** The clock, in Unix milliseconds. Default `Date.now`. */
  now?: () => number;
}

/** What `GET /metrics` serves: the agents' series from the store, and this replica's own. */
export class ServerMetrics {
  readonly contentType: string = Registry.PROMETHEUS_CONTENT_TYPE;
  readonly #options: ServerMetricsOptions;
  readonly #registry = new Registry();
  readonly #events: Counter;
  readonly #spans: Counter;
  readonly #refusals: Counter;
  readonly #ingest: Histogram;
  readonly #storeUp: Gauge;
  readonly #memory: Gauge;
  readonly #deliveries: Gauge;

  constructor(options: ServerMetricsOptions) {
    this.#options = options;
    const { metrics } = options.settings;
    const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
      name: `${metrics.prefix}_server_${name}`,
      help,
      registers: [this.#registry],
    });
    const counter = (name: string, help: string, label: string, values: readonly string[]): Counter => {
      const made = new Counter({ ...named(name, help), labelNames: [label] });
      for (const value of values) made.inc({ [label]: value }, 0);
      return made;
    };
    this.#events = counter("events_total", "Events that were received.", "outcome", EVENT_OUTCOMES);
    this.#spans = counter("spans_total", "OpenTelemetry spans that were received.", "outcome", SPAN_OUTCOMES);
    this.#refusals = counter("refusals_total", "Requests that were refused as a whole.", "reason", REFUSALS);
    this.#ingest = new Histogram({
      ...named("ingest_duration_seconds", "The time to take in a batch."),
      buckets: INGEST_BUCKETS,
    });
    this.#storeUp = new Gauge(named("store_up", "1 if the store answered during this scrape."));
    this.#memory = new Gauge(named("resident_memory_bytes", "The memory that this replica holds."));
    this.#deliveries = new Gauge({
      ...named("deliveries", "Notifications that wait to be delivered, or were given up."),
      labelNames: ["status"],
    });
  }

  /** If the store fails or hangs, its series are left out, as zeros would read as a reset of every counter. */
  async render(): Promise<string> {
    const { settings, now } = this.#options;
    const stored = await this.#readStore().catch(() => undefined);
    this.#storeUp.set(stored ? 1 : 0);
    this.#memory.set(process.memoryUsage.rss());
    this.#deliveries.reset();
    if (stored === undefined) return this.#registry.metrics();
    const [readings, { pending, dead }] = stored;
    this.#deliveries.set({ status: "pending" }, pending);
    this.#deliveries.set({ status: "dead" }, dead);
    const agents = new Registry();
    registerAgentMetrics(agents, () => readings, { ...settings.metrics, now });
    const texts = [await this.#registry.metrics()];
    // A large fleet's text takes long to write, so requests are let in between one metric and the next.
    for (const { name } of agents.getMetricsAsArray()) {
      texts.push(`${await agents.getSingleMetricAsString(name)}\n`);
      await setImmediate();
    }
    return texts.join("\n");
  }

  countEvents(outcome: (typeof EVENT_OUTCOMES)[number], count: number): void {
    this.#events.inc({ outcome }, count);
  }

  countSpans(outcome: (typeof SPAN_OUTCOMES)[number], count: number): void {
    this.#spans.inc({ outcome }, count);
  }

  countRefusal(reason: (typeof REFUSALS)[number]): void {
    this.#refusals.inc({ reason });
  }

  observeIngest(seconds: number): void {
    this.#ingest.observe(seconds);
  }

  async #readStore(): Promise<[MeasuredAgent[], { pending: number; dead: number }]> {
    return within(STORE_WAIT_MS, Promise.all([this.#options.readings(), this.#options.deliveries()]));
  }
}

function within<Result>(milliseconds: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`No answer in ${milliseconds} ms.`)), milliseconds).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
