import type { Services } from "../http/routes/route.js";
import { ON_CALL } from "./on-call.js";
import type { Player } from "./player.js";
import type { Playback } from "./scripted-run.js";

const MINUTE_MS = 60_000;
const HISTORY_MS = 180 * MINUTE_MS;
/** No run starts later than this before the present, so that the last has ended by then. */
const MARGIN_MS = 3 * MINUTE_MS;
const TICK_MS = 5 * MINUTE_MS;
/** Longer than the minimum gap between two messages to one destination. */
const DELIVERY_MS = 1100;

/** The server's clock. It starts three hours ago, advances only on request, and finally joins the real clock. */
export class DemoClock {
  readonly present = Date.now();
  private time: number | undefined = this.present - HISTORY_MS;

  readonly now = (): number => this.time ?? Date.now();

  get minutesAgo(): number {
    return (this.present - this.now()) / MINUTE_MS;
  }

  advance(milliseconds: number): void {
    this.time = this.now() + Math.max(0, Math.round(milliseconds));
  }

  catchUp(): void {
    this.time = undefined;
  }
}

/** Plays the hours before the present, one run at a time, as fast as the server takes them. */
export async function playPast(players: Player[], { fleet, deliverer }: Services, clock: DemoClock): Promise<void> {
  const playback: Playback = {
    isLive: false,
    now: clock.now,
    wait: async (seconds) => clock.advance(seconds * 1000),
    send: (events) => fleet.ingest(events),
  };
  let tickedAt = clock.now();
  let undelivered = 0;
  const acts = [...ON_CALL];
  const stopListening = fleet.onNotice(() => undelivered++);
  for (const { player, time } of schedule(players, clock)) {
    clock.advance(time - clock.now());
    if (clock.now() - tickedAt >= TICK_MS) {
      tickedAt = clock.now();
      await fleet.tick();
    }
    if (acts[0] && clock.minutesAgo <= acts[0].minutesAgo) await acts.shift()?.act(fleet);
    if (await player.isSuspended()) continue;
    const { minutesAgo } = clock;
    const isFaulty = player.agent.faultPeriods.some(([from, to]) => minutesAgo <= from && minutesAgo > to);
    await player.playRun(playback, isFaulty);
    for (; undelivered > 0; undelivered--) {
      await deliverer.idle();
      clock.advance(DELIVERY_MS);
      deliverer.wake();
    }
    await deliverer.idle();
  }
  stopListening();
  clock.catchUp();
  await fleet.tick();
}

function schedule(players: Player[], clock: DemoClock): { player: Player; time: number }[] {
  const starts = players.flatMap((player, index) => {
    const gap = player.agent.everyMinutes * MINUTE_MS;
    const last = clock.present - MARGIN_MS - index * MINUTE_MS;
    return Array.from({ length: Math.ceil((last - clock.now()) / gap) }, (_, back) => ({
      player,
      time: last - back * gap,
    }));
  });
  return starts.sort((one, other) => one.time - other.time);
}
