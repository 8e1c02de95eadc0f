import { type ApiRequest, Connection } from "../../src/guard/client/connection.js";
import { followStream } from "../../src/guard/client/event-stream.js";
import { retryDelay, waitAtMost } from "../../src/guard/client/waiting.js";
import { Observable } from "./observable.js";
import { clientOptions } from "./session.js";

export type LiveState = "connecting" | "live" | "disconnected";
/** The agents that have changed. After a gap in the stream, any may have. */
export type Change = readonly string[] | "all";

const MAX_RETRY_MS = 5000;

export const liveState = new Observable<LiveState>("connecting");
const listeners = new Set<(change: Change) => void>();

/** Returns the function that ends it. */
export function onChange(listener: (change: Change) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Has every view of these agents load again, as after an action on one. */
export function announceChange(change: Change): void {
  for (const listener of [...listeners]) listener(change);
}

/** Holds the page's one stream open until the signal. */
export async function followServer(signal: AbortSignal, onFailure: (error: unknown) => void): Promise<void> {
  for (let failures = 1; !signal.aborted; failures++) {
    const connection = new SingleUseConnection(clientOptions());
    const onOpen = (): void => {
      failures = 1;
      liveState.set("live");
      announceChange("all");
    };
    const ended = AbortSignal.any([signal, connection.ended.signal]);
    try {
      for await (const event of followStream(connection, { signal: ended, onOpen })) {
        announceChange(event.type === "agents" ? event.agents : [event.agent]);
      }
    } catch (error) {
      connection.failure = error;
    }
    if (signal.aborted) return;
    onFailure(connection.failure);
    // A proxy may end a sound stream at any time, so one break alone is no outage.
    if (failures > 1) liveState.set("disconnected");
    await waitAtMost(Math.min(retryDelay(failures), MAX_RETRY_MS), signal);
  }
}

/** The client's stream reconnects in silence, whereas the page must say that it is cut off. */
class SingleUseConnection extends Connection {
  readonly ended = new AbortController();
  failure: unknown;

  override async *pieces(request: ApiRequest, isStream?: boolean): AsyncGenerator<string> {
    try {
      yield* super.pieces(request, isStream);
    } catch (error) {
      this.failure = error;
    } finally {
      this.ended.abort();
    }
  }
}
