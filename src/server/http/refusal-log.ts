import { messageOf } from "../../core/events/printable.js";
import type { Log } from "../fleet/log.js";
import type { ServerMetrics } from "../metrics/server-metrics.js";
import { StoreError } from "../store/store.js";
import { Refusal, type RefusalCode, refusalFor } from "./refusal.js";

const COUNTED_AS: Partial<Record<RefusalCode, Parameters<ServerMetrics["countRefusal"]>[0]>> = {
  unauthorized: "unauthorized",
  forbidden: "forbidden",
  too_large: "too_large",
  overloaded: "overloaded",
  unavailable: "store",
  bad_request: "invalid",
  timeout: "invalid",
  unsupported_media_type: "invalid",
  invalid_config: "invalid",
};

/** While the store is down, every request would log the same line. */
const STORE_LOG_MS = 10_000;

/** Counts and logs the requests that fail, on any listener. */
export class RefusalLog {
  private storeLoggedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly log: Log,
    private readonly metrics: ServerMetrics,
  ) {}

  /** Gives what the sender is told. With `isIntake`, a bug of the server's asks it to send its telemetry again. */
  note(error: unknown, request: { method: string; path: string }, isIntake: boolean): Refusal {
    const known = refusalFor(error);
    if (known === undefined) {
      const stack = error instanceof Error ? error.stack : undefined;
      this.log.error({ ...request, cause: messageOf(error), stack }, "a request failed");
    } else if (error instanceof StoreError && performance.now() - this.storeLoggedAt >= STORE_LOG_MS) {
      this.storeLoggedAt = performance.now();
      this.log.error({ cause: error.message }, "the store cannot be used, so requests are refused");
    }
    const refusal = known ?? new Refusal(isIntake ? "unavailable" : "internal", "The server failed; its log says why.");
    const counted = COUNTED_AS[refusal.code];
    if (counted) this.metrics.countRefusal(counted);
    return refusal;
  }
}
