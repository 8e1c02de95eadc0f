import type { IngestAnswer } from "./api.js";
import { type ClientOptions, invalidArgument } from "./connection.js";

export interface ForwardingSettings {
  /** How long an event waits for others to share its batch. Default 200. */
  batchDelayMs?: number;
  /** Beyond either bound, the oldest events are dropped. Default 10,000. */
  maxBufferedEvents?: number;
  /** Default 16 MiB. */
  maxBufferedBytes?: number;
  /** How often the server is asked whether a paused agent may go on. Default 2,000. */
  pollIntervalMs?: number;
  /** For one request, and for `flush`, `close` and the end of the process. Default 5,000. */
  timeoutMs?: number;
}

/** What a listener throws is ignored. */
export interface ForwarderOptions extends ClientOptions, ForwardingSettings {
  /** The events are of the past, and page nobody. It needs the admin token. */
  import?: boolean;
  /** Events were dropped or rejected, or the server cannot be used. A trouble that lasts is told once. */
  onFault?(message: string): void;
  /** The server has paused or resumed an agent. */
  onState?(agent: string, state: IngestAnswer["agents"][string]): void;
  onAnswer?(answer: IngestAnswer): void;
  onRejected?(id: string, reason: string): void;
}

/** Counts of events. */
export interface ForwardingStats {
  /** The server has them. */
  delivered: number;
  /** They wait, or are in flight. */
  buffered: number;
  /** The buffer was full, or the forwarder closed before they got through. */
  dropped: number;
  /** The server will never take them. */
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
