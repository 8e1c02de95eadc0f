import type { IngestAnswer } from "./api.js";
import { type ClientOptions, invalidArgument } from "./connection.js";

export interface ForwardingSettings {
  /** How long an event waits for others to share its batch. Default 200. */
  batchDelayMs?: number;
  /** Beyond either bound, payloads are shed, and then the oldest events leave gaps in their runs. Default 10,000. */
  maxBufferedEvents?: number;
  /** Default 16 MiB. */
  maxBufferedBytes?: number;
  /** How often the server is asked whether a paused agent may go on. Default 2,000. */
  pollIntervalMs?: number;
  /** The time limit for one request, and for `flush`, `close` and the last try at exit. Default 5,000. */
  timeoutMs?: number;
}

/** Errors that the listeners throw are ignored. */
export interface ForwarderOptions extends ClientOptions, ForwardingSettings {
  /** Marks the events as past ones, which notify nobody. This needs the admin token. */
  import?: boolean;
  /** Called when events are dropped or rejected, or the server cannot be used. A lasting fault is reported once. */
  onFault?(message: string): void;
  /** The server has paused or resumed an agent. */
  onState?(agent: string, state: IngestAnswer["agents"][string]): void;
  onAnswer?(answer: IngestAnswer): void;
  onRejected?(id: string, reason: string): void;
}

/** Counts of events. */
export interface ForwardingStats {
  /** Events that the server has. */
  delivered: number;
  /** Events that are waiting or in flight. */
  buffered: number;
  /** Events lost because the buffer was full, or the forwarder closed before they got through. */
  dropped: number;
  /** Events that the server will never take. */
  rejected: number;
}

const DEFAULTS: Required<ForwardingSettings> = {
  batchDelayMs: 200,
  maxBufferedEvents: 10_000,
  maxBufferedBytes: 16 * 2 ** 20,
  pollIntervalMs: 2000,
  timeoutMs: 5000,
};

export function forwardingSettings(given: ForwardingSettings): Required<ForwardingSettings> {
  const settings = { ...DEFAULTS };
  for (const name of Object.keys(DEFAULTS) as (keyof ForwardingSettings)[]) {
    const value = given[name] ?? DEFAULTS[name];
    const least = name === "batchDelayMs" ? 0 : 1;
    if (!Number.isFinite(value) || value < least) throw invalidArgument(`"${name}" must be a number from ${least}.`);
    settings[name] = value;
  }
  return settings;
}
