import type { ClientOptions } from "../../src/guard/client/connection.js";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { Observable, useObservable } from "./observable.js";

export interface Session {
  /** Absent where the server needs none. */
  token?: string;
  /** False with the read token. */
  canWrite: boolean;
  isDemo: boolean;
  version: string;
}

/** With the proxy's path prefix, if there is one. */
export const SERVER_URL: string = `${location.origin}${location.pathname.replace(/\/$/, "")}`;

export const NO_SESSION: Session = { canWrite: false, isDemo: false, version: "" };
export const session = new Observable<Session>(NO_SESSION);

export function clientOptions(): ClientOptions {
  return { url: SERVER_URL, token: session.value.token };
}

/** The server, as whoever is signed in. */
export function api(): OrchestrationClient {
  return new OrchestrationClient(clientOptions());
}

export function useSession(): Session {
  return useObservable(session);
}
