import { MAX_RATIO_TO_RELEASE, RELEASE } from "../release.js";
import type { Session } from "../sessions.js";
import { inTurn, median, type Row } from "../speed/measure.js";
import { timeSending } from "./sending.js";
import type { Server } from "./server.js";
import { sessionBatches } from "./session-batches.js";

const WARM_UP_ROUNDS = 1;
const ROUNDS = 5;

/** In each round, both servers get the very same requests, one server after the other. */
export async function measureAgainstRelease(
  store: string,
  servers: Record<"current" | "release", Server>,
  sessions: readonly Session[],
): Promise<Row> {
  const rounds: Record<"current" | "release", number>[] = [];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    const batches = sessionBatches(sessions, round);
    const micros = { current: 0, release: 0 };
    for (const build of inTurn(["current", "release"] as const, round)) {
      micros[build] = await timeSending(servers[build].url, batches);
    }
    console.error(`${store}: ${micros.current.toFixed(0)} µs an event, ${RELEASE} ${micros.release.toFixed(0)} µs`);
    if (round >= WARM_UP_ROUNDS) rounds.push(micros);
  }
  const baseline = median(rounds.map(({ release }) => release));
  return {
    what: `${store}: an event of the sessions`,
    measured: { value: baseline * median(rounds.map(({ current, release }) => current / release)), unit: "µs" },
    baseline: { what: `commit ${RELEASE}`, value: baseline, unit: "µs" },
    target: MAX_RATIO_TO_RELEASE,
  };
}
