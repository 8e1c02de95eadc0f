import type { AccessInfo } from "../../src/guard/client/api.js";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { readStored, writeStored } from "../data/browser-storage.js";
import { Observable } from "../data/observable.js";
import { NO_SESSION, SERVER_URL, session } from "../data/session.js";

export type Access =
  { stage: "asking" | "admitted" } | { stage: "failed"; error: Error } | { stage: "signed-out"; wasRevoked: boolean };

export const access = new Observable<Access>({ stage: "asking" });

/** Asks what the kept token may do. It is asked again after a break, since the server may have other tokens by then. */
export async function checkAccess(): Promise<void> {
  const before = access.value;
  const token = session.value.token ?? readStored("sessionStorage", "token") ?? readStored("localStorage", "token");
  try {
    const info = await askWith(token);
    if (access.value !== before) return;
    if (mayRead(info)) admit(info, token);
    else signOut(token !== undefined);
  } catch (error) {
    if (access.value === before && before.stage !== "admitted") access.set({ stage: "failed", error: error as Error });
  }
}

/** Throws an error that says why not. The token lasts as long as the tab, unless it is to be remembered. */
export async function signIn(typed: string, remember: boolean): Promise<void> {
  const token = typed.trim().replace(/^Bearer +/i, "");
  if (token === "") throw new Error("Enter a token.");
  const info = await askWith(token);
  if (info.role === "ingest") {
    throw new Error("This is the ingest token, which can only send events. Use the read or the admin token.");
  }
  if (!mayRead(info)) throw new Error("This is not one of this server's tokens.");
  if (info.needsToken) writeStored(remember ? "localStorage" : "sessionStorage", "token", token);
  admit(info, token);
}

export function signOut(wasRevoked = false): void {
  writeStored("sessionStorage", "token", undefined);
  writeStored("localStorage", "token", undefined);
  access.set({ stage: "signed-out", wasRevoked });
  session.set(NO_SESSION);
}

function askWith(token: string | undefined): Promise<AccessInfo> {
  return new OrchestrationClient({ url: SERVER_URL, token }).getAccess();
}

function mayRead({ role }: AccessInfo): boolean {
  return role === "admin" || role === "read";
}

function admit({ needsToken, role, demo, version }: AccessInfo, token: string | undefined): void {
  session.set({ token: needsToken ? token : undefined, canWrite: role === "admin", isDemo: demo, version });
  access.set({ stage: "admitted" });
}

// Another tab has signed out of a remembered token.
addEventListener("storage", ({ oldValue, newValue }) => {
  if (newValue === null && oldValue === session.value.token) signOut();
});
