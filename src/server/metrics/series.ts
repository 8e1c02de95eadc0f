import { DURATION_BUCKETS } from "../../core/engine/agent/counters.js";
import type { LabelledAgent } from "./label-caps.js";

export type Labels = Record<string, string>;

/** The agents at one moment. */
export interface Scrape {
  agents: readonly LabelledAgent[];
  /** Unix milliseconds. */
  now: number;
}

export interface Series {
  agent?: string;
  /** Its labels other than `agent`. */
  own: Labels;
  /** All its labels, as they stand between the braces. */
  labelText: string;
}

/** Takes one line of a scrape. A histogram adds `suffix` to its name, and `le` to a bucket's labels. */
type Emit = (series: Series, value: number, suffix?: "_bucket" | "_sum" | "_count", le?: string) => void;

/** One metric with all its series. */
export interface Family {
  /** After the prefix. */
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  collect(scrape: Scrape, emit: Emit): void;
}

/** One agent's values, each with its labels other than `agent`. */
type Rows<Value> = (agent: LabelledAgent, now: number) => [Labels, Value][];

const BOUNDS = [...DURATION_BUCKETS.map(String), "+Inf"];
const NEEDS_ESCAPE = /[\\"\n]/;

export function fleetGauge(name: string, help: string, value: (agents: Scrape["agents"]) => number): Family {
  return { name, type: "gauge", help, collect: ({ agents }, emit) => emit({ own: {}, labelText: "" }, value(agents)) };
}

export function gauge(name: string, help: string, rows: Rows<number>): Family {
  const collect: Family["collect"] = ({ agents, now }, emit) => {
    for (const agent of agents) {
      if (agent.hasGauges) for (const [own, value] of rows(agent, now)) emit(seriesOf(agent.label, own), value);
    }
  };
  return { name, type: "gauge", help, collect };
}

export function counter(name: string, help: string, rows: Rows<number>): Family {
  return { name, type: "counter", help, collect: (scrape, emit) => addUp(scrape, rows, (a, b) => a + b, emit) };
}

/** A row's value is the sum of the seconds, and then the count of each bucket on its own. */
export function histogram(name: string, help: string, rows: Rows<number[]>): Family {
  const plus = (one: number[], other: number[]): number[] => one.map((value, index) => value + (other[index] ?? 0));
  const collect: Family["collect"] = (scrape, emit) =>
    addUp(scrape, rows, plus, (series, [sum = 0, ...buckets]) => {
      let count = 0;
      for (const [index, le] of BOUNDS.entries()) {
        count += buckets[index] ?? 0;
        emit(series, count, "_bucket", le);
      }
      emit(series, sum, "_sum");
      emit(series, count, "_count");
    });
  return { name, type: "histogram", help, collect };
}

/** Rows with the same labels become one series. */
function addUp<Value>(
  { agents, now }: Scrape,
  rows: Rows<Value>,
  plus: (one: Value, other: Value) => Value,
  emit: (series: Series, total: Value) => void,
): void {
  const byLabel = new Map<string, LabelledAgent[]>();
  for (const agent of agents) {
    const namesakes = byLabel.get(agent.label);
    if (namesakes) namesakes.push(agent);
    else byLabel.set(agent.label, [agent]);
  }
  // One label at a time, so that few series are held at once.
  for (const [label, namesakes] of byLabel) {
    const totals = new Map<string, { series: Series; total: Value }>();
    for (const agent of namesakes) {
      for (const [own, value] of rows(agent, now)) {
        const series = seriesOf(label, own);
        const known = totals.get(series.labelText);
        if (known) known.total = plus(known.total, value);
        else totals.set(series.labelText, { series, total: value });
      }
    }
    for (const { series, total } of totals.values()) emit(series, total);
  }
}

function seriesOf(agent: string, own: Labels): Series {
  let labelText = `agent="${escaped(agent)}"`;
  for (const name in own) labelText += `,${name}="${escaped(own[name] ?? "")}"`;
  return { agent, own, labelText };
}

function escaped(value: string): string {
  return NEEDS_ESCAPE.test(value) ? value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n") : value;
}
