import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/events/printable.js";
import type { Fleet } from "../fleet/fleet.js";
import type { Player } from "./player.js";
import type { Playback } from "./scripted-run.js";

/** Between live runs, an agent rests this many seconds for each of its `everyMinutes`. */
const REST_SECONDS = 8;
const STAGGER_SECONDS = 12;
/** An agent with a lasting fault has one good run in this many, so that visitors also see recoveries. */
const GOOD_RUN_EVERY = 8;
/** The most live runs of one agent, some hours' worth, so that a forgotten demo does not fill the memory. */
const MAX_RUNS = 500;

/** Lets the agents work on in real time, `speed` times as fast. Resolves once the signal has ended them all. */
export async function playPresent(players: Player[], fleet: Fleet, speed: number, signal: AbortSignal): Promise<void> {
  setMaxListeners(0, signal);
  const playback: Playback = {
    isLive: true,
    now: fleet.now,
    wait: (seconds) => sleep((seconds * 1000) / speed, undefined, { signal }),
    send: (events) => fleet.ingest(events),
  };
  const resumed = new Set<string>();
  fleet.onNotice(({ type, agent }) => type === "process.resumed" && resumed.add(agent));

  async function work(player: Player, index: number): Promise<void> {
    const { name, faultPeriods, everyMinutes, isFixedByResume } = player.agent;
    const isLasting = faultPeriods.some(([, to]) => to === 0);
    let rest = 1 + index * STAGGER_SECONDS;
    for (let count = 1; count <= MAX_RUNS; count++) {
      // A resume cuts the rest short, so that whoever pressed the button sees the agent work.
      for (let left = rest; left > 0 || (await player.isSuspended()); left--) {
        await playback.wait(1);
        if (resumed.has(name)) left = 0;
        resumed.delete(name);
      }
      await player.playRun(playback, isLasting && !isFixedByResume && count % GOOD_RUN_EVERY !== 0);
      rest = everyMinutes * REST_SECONDS;
    }
  }

  const report = (error: unknown): void => {
    if (!signal.aborted) fleet.log.error({ cause: messageOf(error) }, "a scripted agent has stopped");
  };
  await Promise.all(players.map((player, index) => work(player, index).catch(report)));
}
