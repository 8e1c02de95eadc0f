import { ConfigError } from "../../core/config/config-error.js";
import { ProcessError } from "../../supervise/process-error.js";
import { FleetError } from "../fleet/fleet-error.js";
import { StoreError } from "../store/store.js";

export const STATUS_OF = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  timeout: 408,
  conflict: 409,
  too_large: 413,
  unsupported_media_type: 415,
  invalid_config: 422,
  key_reused: 422,
  overloaded: 429,
  queue_full: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type RefusalCode = keyof typeof STATUS_OF;

const HEADERS_OF: Partial<Record<RefusalCode, Record<string, string>>> = {
  unauthorized: { "www-authenticate": 'Bearer realm="telltale"' },
  overloaded: { "retry-after": "1" },
  // OpenTelemetry exporters give up on a wait that exceeds their time-out of 10 s.
  unavailable: { "retry-after": "3" },
  timeout: { connection: "close" },
};

const CODE_OF: Record<ProcessError["code"], RefusalCode> = {
  illegal_transition: "conflict",
  conflict: "conflict",
  not_found: "not_found",
  queue_full: "queue_full",
  bad_trigger: "bad_request",
  cannot_start: "invalid_config",
  unavailable: "unavailable",
};

/** A request that is turned down as a whole. Its message is for whoever sent it. */
export class Refusal extends Error {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(
    readonly code: RefusalCode,
    message: string,
    headers: Record<string, string> = {},
  ) {
    super(message);
    this.status = STATUS_OF[code];
    this.headers = { ...HEADERS_OF[code], ...headers };
  }
}

/** The answer for a known error. Undefined means that the error is a bug in the server. */
export function refusalFor(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof FleetError) return new Refusal(error.code, error.message);
  if (error instanceof ProcessError) return new Refusal(CODE_OF[error.code], error.message);
  if (error instanceof ConfigError) return new Refusal("invalid_config", error.message);
  // The cause may name files and hosts, so it goes to the log alone.
  if (error instanceof StoreError) {
    return new Refusal("unavailable", "The store cannot be used just now; the server's log says why. Try again.");
  }
  return undefined;
}
