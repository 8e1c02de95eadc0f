import type { Config } from "../../core/config/settings.js";
import type { Detector } from "../../core/detectors/detector.js";
import type { ServerEvents } from "../../guard/client/server-events.js";
import type { AgentRuntime } from "../../supervise/agent-runtime.js";
import type { Log } from "../fleet/log.js";

/** The config, and what only code can give. */
export type ServerOptions = Config & {
  /** Rules of your own, from `defineDetector`. */
  customDetectors?: readonly Detector[];
  /** Processes to supervise. Do not start them: the server does, and ends their runs when it closes. */
  runtime?: AgentRuntime;
  /** Default: JSON lines on standard error, at `server.logLevel`. `null` logs nothing. */
  logger?: Log | null;
  /** The clock, in Unix milliseconds. Default `Date.now`. */
  now?: () => number;
  /** Where the `TELLTALE_` variables are looked up. Default `process.env`. */
  env?: Record<string, string | undefined>;
};

export interface TelltaleServer {
  /** Where this machine reaches it, such as `http://127.0.0.1:4318`. */
  readonly url: string;
  /** With `server.metricsAddr`: the URL to scrape there, ending in `/metrics`. */
  readonly metricsUrl?: string;
  /** Where it takes OTLP over gRPC, if it does, such as `http://127.0.0.1:4317`. */
  readonly grpcUrl?: string;
  /**
   * Listens to an event, or to your own `health.escalation.eventType`. Returns a function that removes the listener.
   */
  on<Type extends keyof ServerEvents | (string & {})>(
    type: Type,
    listener: (data: ServerEvents[Type extends keyof ServerEvents ? Type : "health.escalated"]) => unknown,
  ): () => void;
  /** Finishes the requests and runs in flight, ends the streams and closes the store. */
  close(): Promise<void>;
}
