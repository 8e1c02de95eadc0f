import type { ClientOptions } from "../../src/client/connection.js";
import { OrchestrationClient } from "../../src/client/orchestration-client.js";
import { Observable, useObservable } from "./observable.js";

export interface Session {
  token?: string;
  canWrite: boolean;
  isDemo: boolean;
  version: string;
}

/** With the proxy's path prefix, if there is one. */
export const SERVER_URL: string = new URL(".", location.href).href.replace(/\/$/, "");

export const session = new Observable<Session>({ canWrite: true, isDemo: false, version: "" });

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
