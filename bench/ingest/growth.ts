import { median, type Row } from "../speed/measure.js";
import { timeViews } from "./queries.js";
import { BATCH_SIZE, prepare, timeSending } from "./sending.js";
import type { Server } from "./server.js";
import { AgentTraffic } from "./traffic.js";

/** In a round, every agent sends one batch. */
const ROUNDS_A_DAY = 4;
const DAYS = 10;
/** How many of the last rounds are compared. The small server's first round only warms it up. */
const COMPARED_ROUNDS = 3;
const DAY_MS = 86_400_000;
const MAX_RATIO = 1.5;

/**
 * Whether costs grow with the history. The large server gets ten days of events. The small one gets only the last
 * day, in turn with the large one, because a machine's speed can change between figures that are taken apart.
 */
export async function measureGrowth(store: string, large: Server, small: Server, agentCount: number): Promise<Row[]> {
  const names = Array.from({ length: agentCount }, (_, index) => `agent-${index}`);
  let time = Date.now() - DAYS * DAY_MS;
  const senderTo = ({ url }: Server): (() => Promise<number>) => {
    const agents = names.map((name, index) => new AgentTraffic(name, index * 7919, false));
    return () =>
      timeSending(
        url,
        agents.map((agent) => [prepare(agent.nextBatch(BATCH_SIZE, time))]),
      );
  };
  const [sendToLarge, sendToSmall] = [senderTo(large), senderTo(small)];
  const micros = { large: [] as number[], small: [] as number[] };
  for (let day = 1; day <= DAYS; day++) {
    for (let round = 0; round < ROUNDS_A_DAY; round++, time += DAY_MS / ROUNDS_A_DAY) {
      if (day === DAYS) micros.small.push(await sendToSmall());
      micros.large.push(await sendToLarge());
    }
    console.error(`${store}, day ${day} of ${DAYS}: ${micros.large.at(-1)?.toFixed(0)} µs an event`);
  }

  const stored = (days: number): string =>
    `${(days * ROUNDS_A_DAY * agentCount * BATCH_SIZE).toLocaleString("en")} stored`;
  const row = (what: string, unit: string, value: number, baseline = Number.NaN): Row => ({
    what: `${store}: ${what}, ${stored(DAYS)}`,
    measured: { value, unit },
    baseline: { what: stored(1), value: baseline, unit },
    target: MAX_RATIO,
  });
  const atEnd = (times: number[]): number => median(times.slice(-COMPARED_ROUNDS));
  const [smallViews, largeViews = []] = await timeViews([small.url, large.url], names, time);
  return [
    row("a generated event", "µs", atEnd(micros.large), atEnd(micros.small)),
    ...[...largeViews].map(([view, ms]) => row(`the ${view} view`, "ms", ms, smallViews?.get(view))),
  ];
}
