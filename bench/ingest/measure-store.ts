import { median, type Quantity, type Row } from "../speed/measure.js";
import { timeViews } from "./queries.js";
import { inParallel, prepare, type SentBatch, sendBatch } from "./sending.js";
import type { BareTable, BenchStore } from "./stores.js";
import type { AgentTraffic } from "./traffic.js";

export const BATCH_SIZE = 100;
/** In a round, every agent sends one batch. So many are one day's history, and ten days are sent. */
const ROUNDS_A_DAY = 4;
const DAYS = 10;
/** The last so many of both servers are compared. A server's very first only warms it up. */
const COMPARED_ROUNDS = 3;
const DAY_MS = 86_400_000;

/** Microseconds for each event. `young` is set on the last day only. */
type Round = Record<BareTable | "server", number> & { young?: number };

/** A server, and the agents that send to it. */
export interface Side {
  url: string;
  agents: AgentTraffic[];
}

/**
 * Sends each round to the old server and to the bare tables in turn. The young server gets only the last day, in turn
 * with the old one. A machine's speed can change between any two figures that are not taken side by side.
 */
export async function measureStore(name: string, store: BenchStore, old: Side, young: Side): Promise<Row[]> {
  const eventsARound = old.agents.length * BATCH_SIZE;
  const perEvent = async (work: () => Promise<void>): Promise<number> => {
    const start = performance.now();
    await work();
    return ((performance.now() - start) * 1000) / eventsARound;
  };
  const send = ({ url }: Side, batches: SentBatch[]): Promise<number> =>
    perEvent(() => inParallel(batches, (batch) => sendBatch(url, batch)));
  const rounds: Round[] = [];
  let time = Date.now() - DAYS * DAY_MS;
  const nextBatches = ({ agents }: Side): SentBatch[] =>
    agents.map((agent) => prepare(agent.nextBatch(BATCH_SIZE, time)));
  for (let day = 1; day <= DAYS; day++) {
    for (let count = 0; count < ROUNDS_A_DAY; count++, time += DAY_MS / ROUNDS_A_DAY) {
      const batches = nextBatches(old);
      rounds.push({
        young: day === DAYS ? await send(young, nextBatches(young)) : undefined,
        server: await send(old, batches),
        plain: await perEvent(() => store.insert("plain", batches)),
        keyed: await perEvent(() => store.insert("keyed", batches)),
      });
    }
    const { server, plain, keyed } = rounds.at(-1) as Round;
    const costs = `${server.toFixed(1)} µs an event, bare ${plain.toFixed(1)}, with a key ${keyed.toFixed(1)}`;
    console.error(`${name}, day ${day} of ${DAYS}: ${costs}`);
  }
  const names = old.agents.map(({ agent }) => agent);
  return rowsOf(name, rounds, await timeViews([young.url, old.url], names, time), eventsARound * ROUNDS_A_DAY);
}

function rowsOf(name: string, rounds: Round[], [early, late]: Map<string, number>[], eventsADay: number): Row[] {
  const micros = (value: number): Quantity => ({ value, unit: "µs" });
  const mean = (side: BareTable | "server"): Quantity =>
    micros(rounds.slice(1).reduce((sum, round) => sum + round[side], 0) / (rounds.length - 1));
  const atEnd = (side: "server" | "young"): Quantity =>
    micros(median(rounds.slice(-COMPARED_ROUNDS).map((round) => round[side] ?? Number.NaN)));
  const [few, many] = [eventsADay, eventsADay * DAYS].map((events) => `${events.toLocaleString("en")} stored`);
  const ingest = { what: `${name}: an event over HTTP`, measured: mean("server") };
  return [
    { ...ingest, baseline: { ...mean("plain"), what: "a bare insert" }, target: 4 },
    { ...ingest, baseline: { ...mean("keyed"), what: "a bare insert with a unique key" } },
    {
      what: `${name}: an event, ${many}`,
      measured: atEnd("server"),
      baseline: { ...atEnd("young"), what: `${few}` },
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
