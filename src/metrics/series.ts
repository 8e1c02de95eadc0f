import { DURATION_BUCKETS } from "../engine/counters.js";
import type { LabelledAgent } from "./label-caps.js";

export type Labels = Record<string, string>;

/** One line of a scrape. */
export interface Sample {
  /** What a histogram adds to its name. */
  suffix?: "_bucket" | "_sum" | "_count";
  labels: Labels;
  value: number;
}

/** One metric with all its series. */
export interface Family {
  /** After the prefix. */
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  samples(agents: readonly LabelledAgent[], now: number): Sample[];
}

/** One agent's values, each with its labels other than `agent`. */
type Rows<Value> = (agent: LabelledAgent, now: number) => [Labels, Value][];

const BOUNDS = [...DURATION_BUCKETS.map(String), "+Inf"];

export function gauge(name: string, help: string, rows: Rows<number>): Family {
  const samples: Family["samples"] = (agents, now) =>
    agents
      .filter(({ hasGauges }) => hasGauges)
      .flatMap((agent) => rows(agent, now).map(([own, value]) => ({ labels: { agent: agent.label, ...own }, value })));
  return { name, type: "gauge", help, samples };
}

export function counter(name: string, help: string, rows: Rows<number>): Family {
  return { name, type: "counter", help, samples: (agents, now) => addUp(agents, now, rows, (a, b) => a + b) };
}

/** A row's value is the sum of the seconds, and then the count of each bucket on its own. */
export function histogram(name: string, help: string, rows: Rows<number[]>): Family {
  const plus = (one: number[], other: number[]): number[] => one.map((value, index) => value + (other[index] ?? 0));
  const samples: Family["samples"] = (agents, now) => {
    const lines: Sample[] = [];
    for (const { labels, value } of addUp(agents, now, rows, plus)) {
      const [sum = 0, ...buckets] = value;
      let count = 0;
      for (const [index, le] of BOUNDS.entries()) {
        count += buckets[index] ?? 0;
        lines.push({ suffix: "_bucket", labels: { ...labels, le }, value: count });
      }
      lines.push({ suffix: "_sum", labels, value: sum }, { suffix: "_count", labels, value: count });
    }
    return lines;
  };
  return { name, type: "histogram", help, samples };
}

/** Rows with the same labels become one series. */
function addUp<Value>(
  agents: readonly LabelledAgent[],
  now: number,
  rows: Rows<Value>,
  plus: (one: Value, other: Value) => Value,
): { labels: Labels; value: Value }[] {
  const series = new Map<string, { labels: Labels; value: Value }>();
  for (const agent of agents) {
    for (const [own, value] of rows(agent, now)) {
      const labels = { agent: agent.label, ...own };
      // As JSON, since a name may hold any separator.
      const key = JSON.stringify(Object.values(labels));
      const known = series.get(key);
      if (known) known.value = plus(known.value, value);
      else series.set(key, { labels, value });
    }
  }
  return [...series.values()];
}
