import type { Config } from "../../core/config/settings.js";
import type { Log } from "../fleet/log.js";
import { launch } from "../http/launch.js";
import { createLogger } from "../http/logger.js";
import { DEMO_AGENTS } from "./agents.js";
import { DemoClock, playPast } from "./past.js";
import { Player } from "./player.js";
import { playPresent } from "./present.js";
import { startReceiver } from "./receiver.js";

interface DemoOptions {
  /** Default: a free one. */
  port?: number;
  /** How fast the live runs play; default 1. With 0 there are none. */
  speed?: number;
  log?: Log;
  version?: string;
}

export interface Demo {
  url: string;
  close(): Promise<void>;
}

/** A server on loopback with scripted agents and their past. It reads no config, variable or store of the user's. */
export async function startDemo(options: DemoOptions = {}): Promise<Demo> {
  const { port = 0, speed = 1, log = createLogger("silent", process.stderr), version = "unbuilt" } = options;
  const cleanups: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (const end of cleanups.splice(0).reverse()) await end();
  };
  try {
    const clock = new DemoClock();
    const receiver = await startReceiver(clock, log);
    cleanups.push(receiver.close);
    const config: Config = {
      server: { port },
      // A few hours hold too few runs to fill the usual window.
      healthScorecard: { windowSize: 10 },
      notifications: receiver.destinations,
      agents: Object.fromEntries(DEMO_AGENTS.map(({ name, config = {} }) => [name, config])),
    };
    const { server, services } = await launch(
      { ...config, env: {}, now: clock.now, logger: log },
      // In memory, the past plays without a wait for the disk, and nothing is left behind however the process ends.
      () => ":memory:",
      { version, demo: true },
    );
    cleanups.push(server.close);
    const players = DEMO_AGENTS.map((agent) => new Player(agent, services.fleet));
    await playPast(players, services, clock);
    if (speed > 0) {
      const stopping = new AbortController();
      const playing = playPresent(players, services.fleet, speed, stopping.signal);
      cleanups.push(
        () => playing,
        () => stopping.abort(),
      );
    }
    return { url: server.url, close };
  } catch (error) {
    await close();
    throw error;
  }
}
