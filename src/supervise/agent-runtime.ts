import { ConfigError } from "../core/config/config-error.js";
import { parseConfig } from "../core/config/parse-config.js";
import type { Config, Duration } from "../core/config/settings.js";
import type { Detector } from "../core/detectors/detector.js";
import { parseDuration } from "../core/events/duration.js";
import type { Logger } from "../guard/monitor/announcer.js";
import { withCustomDetectors } from "../guard/monitor/detector-list.js";
import type { ProcessDefinition } from "./definition/definition.js";
import type { OpenKeeper } from "./keeper.js";
import { keepInMemory } from "./memory-keeper.js";
import type { ProcessStatus, RuntimeEvents, RuntimeListener, SupervisedProcess } from "./process.js";
import { Roster } from "./roster.js";

/** The config that all its processes share, and what only code can give. */
export type RuntimeOptions = Omit<Config, "server"> & {
  /** Rules of your own, from `defineDetector`. */
  customDetectors?: readonly Detector[];
  /** Default `console`; `null` logs nothing. Inside a server, the server's log is used. */
  logger?: Logger | null;
  /** The clock, in Unix milliseconds. Default `Date.now`. Inside a server, the server's clock is used. */
  now?: () => number;
  /** How long a stop waits for runs before it cancels them. Default 5 seconds. */
  stopTimeout?: Duration;
};

const rosters = new WeakMap<AgentRuntime, Roster>();

/**
 * Runs agents: queues their triggers, guards their runs, and pauses, retries or restarts them.
 * Alone it keeps all in memory. Given to `startServer`, it uses the server's store and API.
 *
 * @example
 * ```ts
 * const runtime = new AgentRuntime();
 * const digest = runtime.addProcess({ name: "digest", handler: summarise, health: { onAnomaly: "pause" } });
 * await runtime.start();
 * await digest.inject({ payload: { feed: "news" } });
 * ```
 */
export class AgentRuntime {
  readonly #roster: Roster;

  /** Throws a `ConfigError` if the config is wrong. */
  constructor(options: RuntimeOptions = {}) {
    const { customDetectors, logger = console, now = () => Date.now(), stopTimeout = 5, ...written } = options;
    const detectors = withCustomDetectors(customDetectors);
    const config = parseConfig(written, detectors);
    const seconds = parseDuration(stopTimeout);
    if (seconds === undefined) throw new ConfigError([{ path: ["stopTimeout"], message: "must be a duration" }]);
    const openKeeper: OpenKeeper = async (charge) => keepInMemory(charge, { detectors, logger, now });
    this.#roster = new Roster(config, customDetectors ?? [], openKeeper, seconds);
    rosters.set(this, this.#roster);
  }

  /** The process is `created`, and not started yet. A mistake in its definition is a `ConfigError`. */
  addProcess(definition: ProcessDefinition): SupervisedProcess {
    return this.#roster.add(definition);
  }

  getProcess(name: string): SupervisedProcess | undefined {
    return this.#roster.processes.get(name);
  }

  /** Ends its runs, and forgets it with its queue and its history. */
  removeProcess(name: string): Promise<void> {
    return this.#roster.remove(name);
  }

  /** Starts every process that is `created` or `stopped`. If the work of one cannot be set up, it starts none. */
  async start(): Promise<void> {
    const idle = [...this.#roster.processes.values()].filter((process) =>
      ["created", "stopped"].includes(process.status().state),
    );
    await Promise.all(idle.map((process) => process.prepare()));
    await Promise.all(idle.map((process) => process.start()));
  }

  /** Stops every process that has started, and waits for notifications that are under way. */
  async stop(): Promise<void> {
    await Promise.all(this.#roster.inUse.map(async (process) => (await process.open()).moves.stop(true)));
  }

  status(): ProcessStatus[] {
    return [...this.#roster.processes.values()].map((process) => process.status());
  }

  /** Listens to all its processes. Gives the function that stops listening. */
  on<Type extends keyof RuntimeEvents | (string & {})>(type: Type, listener: RuntimeListener<Type>): () => void {
    return this.#roster.listeners.on(type, listener);
  }
}

/** For the server. It is no method, so that its shape is no promise. */
export function rosterOf(runtime: AgentRuntime): Roster {
  const roster = rosters.get(runtime);
  if (roster === undefined) throw new TypeError('"runtime" is no AgentRuntime of this copy of Telltale.');
  return roster;
}
