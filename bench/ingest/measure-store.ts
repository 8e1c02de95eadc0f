import { median, type Quantity, type Row } from "../speed/measure.js";
import { timeViews } from "./queries.js";
import { inParallel, prepare, sendBatch } from "./sending.js";
import type { BareTable, BenchStore } from "./stores.js";
import type { AgentTraffic } from "./traffic.js";

export const BATCH_SIZE = 100;
/** In a round, every agent sends one batch. So many are one day's history, and ten days are sent. */
const ROUNDS_A_DAY = 4;
const DAYS = 10;
/** The last so many of the first and of the tenth day are compared. The very first only warms up. */
const COMPARED_ROUNDS = 3;
const DAY_MS = 86_400_000;

/** Microseconds for each event. */
type Round = Record<BareTable | "server", number>;

/** Sends each round to the server and to the bare tables in turn, so that both meet the same machine. */
export async function measureStore(
  name: string,
  store: BenchStore,
  url: string,
  agents: AgentTraffic[],
): Promise<Row[]> {
  const names = agents.map(({ agent }) => agent);
  const rounds: Round[] = [];
  const views: Map<string, number>[] = [];
  let time = Date.now() - DAYS * DAY_MS;
  for (let day = 1; day <= DAYS; day++) {
    for (let count = 0; count < ROUNDS_A_DAY; count++, time += DAY_MS / ROUNDS_A_DAY) {
      const batches = agents.map((agent) => prepare(agent.nextBatch(BATCH_SIZE, time)));
      const perEvent = async (work: () => Promise<void>): Promise<number> => {
        const start = performance.now();
        await work();
        return ((performance.now() - start) * 1000) / (agents.length * BATCH_SIZE);
      };
      rounds.push({
        server: await perEvent(() => inParallel(batches, (batch) => sendBatch(url, batch))),
        plain: await perEvent(() => store.insert("plain", batches)),
        keyed: await perEvent(() => store.insert("keyed", batches)),
      });
    }
    const { server, plain, keyed } = rounds.at(-1) as Round;
    const costs = `${server.toFixed(1)} µs an event, bare ${plain.toFixed(1)}, with a key ${keyed.toFixed(1)}`;
    console.error(`${name}, day ${day} of ${DAYS}: ${costs}`);
    if (day === 1 || day === DAYS) views.push(await timeViews(url, names, time));
  }
  return rowsOf(name, rounds, views, agents.length * BATCH_SIZE * ROUNDS_A_DAY);
}

function rowsOf(name: string, rounds: Round[], [early, late]: Map<string, number>[], eventsADay: number): Row[] {
  const micros = (value: number): Quantity => ({ value, unit: "µs" });
  const mean = (side: keyof Round): Quantity =>
    micros(rounds.slice(1).reduce((sum, round) => sum + round[side], 0) / (rounds.length - 1));
  const atEndOf = (day: number): Quantity =>
    micros(median(rounds.slice(day * ROUNDS_A_DAY - COMPARED_ROUNDS, day * ROUNDS_A_DAY).map(({ server }) => server)));
  const [few, many] = [eventsADay, eventsADay * DAYS].map((events) => `${events.toLocaleString("en")} stored`);
  const ingest = { what: `${name}: an event over HTTP`, measured: mean("server") };
  return [
    { ...ingest, baseline: { ...mean("plain"), what: "a bare insert" }, target: 4 },
    { ...ingest, baseline: { ...mean("keyed"), what: "a bare insert with a unique key" } },
    {
      what: `${name}: an event, ${many}`,
      measured: atEndOf(DAYS),
      baseline: { ...atEndOf(1), what: `${few}` },
      target: 1.5,
    },
    ...[...(late ?? [])].map(([view, value]) => ({
      what: `${name}: the ${view} view, ${many}`,
      measured: { value, unit: "ms" },
      baseline: { value: early?.get(view) ?? Number.NaN, unit: "ms", what: `${few}` },
      target: 1.5,
    })),
  ];
}
