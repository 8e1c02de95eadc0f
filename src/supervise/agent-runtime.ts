import { ConfigError } from "../core/config/config-error.js";
import { parseConfig } from "../core/config/parse-config.js";
import type { Config, Duration } from "../core/config/settings.js";
import type { Detector } from "../core/detectors/detector.js";
import { parseDuration } from "../core/events/duration.js";
import type { Logger } from "../guard/monitor/announcer.js";
import { withCustomDetectors } from "../guard/monitor/detector-list.js";
import type { OpenBackend } from "./backend.js";
import type { ProcessDefinition } from "./definition/definition.js";
import { memoryBackend } from "./memory-backend.js";
import type { ProcessStatus, RuntimeEvents, RuntimeListener, SupervisedProcess } from "./process.js";
import { ProcessRegistry } from "./process-registry.js";

/** The config that all processes of a runtime share, and the options that only code can give. */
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

const registries = new WeakMap<AgentRuntime, ProcessRegistry>();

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
  readonly #registry: ProcessRegistry;

  /** Throws a `ConfigError` if the config is wrong. */
  constructor(options: RuntimeOptions = {}) {
    const { customDetectors, logger = console, now = () => Date.now(), stopTimeout = 5, ...written } = options;
    const detectors = withCustomDetectors(customDetectors);
    const config = parseConfig(written, detectors);
    const seconds = parseDuration(stopTimeout);
    if (seconds === undefined) throw new ConfigError([{ path: ["stopTimeout"], message: "must be a duration" }]);
    const openBackend: OpenBackend = async (setup) => memoryBackend(setup, { detectors, logger, now });
    this.#registry = new ProcessRegistry(config, customDetectors ?? [], openBackend, seconds);
    registries.set(this, this.#registry);
  }

  /** The process is `created`, and not started yet. A mistake in its definition is a `ConfigError`. */
  addProcess(definition: ProcessDefinition): SupervisedProcess {
    return this.#registry.add(definition);
  }

  getProcess(name: string): SupervisedProcess | undefined {
    return this.#registry.processes.get(name);
  }

  /** Ends its runs, and forgets it with its queue and its history. */
  removeProcess(name: string): Promise<void> {
    return this.#registry.remove(name);
  }

  /** Starts every process that is `created` or `stopped`. If one cannot be set up, none is started. */
  async start(): Promise<void> {
    const idle = [...this.#registry.processes.values()].filter((process) =>
      ["created", "stopped"].includes(process.status().state),
    );
    await Promise.all(idle.map((process) => process.prepare()));
    await Promise.all(idle.map((process) => process.start()));
  }

  /** Stops every process that has started, and waits for notifications that are under way. */
  async stop(): Promise<void> {
    await Promise.all(this.#registry.inUse.map(async (process) => (await process.open()).control.stop(true)));
  }

  status(): ProcessStatus[] {
    return [...this.#registry.processes.values()].map((process) => process.status());
  }

  /** Listens to all processes. Returns a function that removes the listener. */
  on<Type extends keyof RuntimeEvents | (string & {})>(type: Type, listener: RuntimeListener<Type>): () => void {
    return this.#registry.listeners.on(type, listener);
  }
}

/** Gives the server access to a runtime's processes. A method would become part of the public API. */
export function registryOf(runtime: AgentRuntime): ProcessRegistry {
  const registry = registries.get(runtime);
  if (registry === undefined) throw new TypeError('"runtime" is no AgentRuntime of this copy of Telltale.');
  return registry;
}
