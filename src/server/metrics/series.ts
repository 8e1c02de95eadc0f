import { DURATION_BUCKETS } from "../../core/engine/agent/counters.js";
import type { LabelledAgent } from "./label-caps.js";

export type Labels = Record<string, string>;

/** The agents at one moment. */
export interface Scrape {
  agents: readonly LabelledAgent[];
  /** Unix milliseconds. */
  now: number;
}

/** One line of a scrape. */
export interface Sample {
  labels: Labels;
  value: number;
  /** What a histogram adds to the metric's name. */
  suffix?: "_bucket" | "_sum" | "_count";
}

/** One metric with all its series. */
export interface Family {
  /** The name without the prefix. */
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  collect(scrape: Scrape): Sample[];
}

/** One agent's values, each with its labels other than `agent`. */
type Rows<Value> = (agent: LabelledAgent, now: number) => [Labels, Value][];

const BOUNDS = [...DURATION_BUCKETS.map(String), "+Inf"];

export function fleetGauge(name: string, help: string, value: (agents: Scrape["agents"]) => number): Family {
  return { name, type: "gauge", help, collect: ({ agents }) => [{ labels: {}, value: value(agents) }] };
}

export function gauge(name: string, help: string, rows: Rows<number>): Family {
  const collect: Family["collect"] = ({ agents, now }) =>
    agents
      .filter(({ hasGauges }) => hasGauges)
      .flatMap((agent) => rows(agent, now).map(([own, value]) => ({ labels: { agent: agent.label, ...own }, value })));
  return { name, type: "gauge", help, collect };
}

export function counter(name: string, help: string, rows: Rows<number>): Family {
  return { name, type: "counter", help, collect: (scrape) => addUp(scrape, rows, (one, other) => one + other) };
}

/** A row's value is the sum of the seconds, followed by the count of each bucket, not yet cumulative. */
export function histogram(name: string, help: string, rows: Rows<number[]>): Family {
  const plus = (one: number[], other: number[]): number[] => one.map((value, index) => value + (other[index] ?? 0));
  const collect: Family["collect"] = (scrape) =>
    addUp(scrape, rows, plus).flatMap(({ labels, value: [sum = 0, ...counts] }): Sample[] => {
      let count = 0;
      const buckets = BOUNDS.map((le, index): Sample => {
        count += counts[index] ?? 0;
        return { labels: { ...labels, le }, value: count, suffix: "_bucket" };
      });
      return [...buckets, { labels, value: sum, suffix: "_sum" }, { labels, value: count, suffix: "_count" }];
    });
  return { name, type: "histogram", help, collect };
}

/** Rows with the same labels, such as those of all agents beyond the cap, become one series. */
function addUp<Value>(
  { agents, now }: Scrape,
  rows: Rows<Value>,
  plus: (one: Value, other: Value) => Value,
): { labels: Labels; value: Value }[] {
  const series = new Map<string, { labels: Labels; value: Value }>();
  for (const agent of agents) {
    for (const [own, value] of rows(agent, now)) {
      const labels = { agent: agent.label, ...own };
      const key = JSON.stringify(labels);
      const known = series.get(key);
      series.set(key, { labels, value: known ? plus(known.value, value) : value });
    }
  }
  return [...series.values()];
}
