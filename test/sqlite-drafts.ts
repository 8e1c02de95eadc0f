import { expect, vi } from "vitest";
import type { Store } from "../src/store/store.js";
import { agentRecord } from "./store-rows.js";

/** Waits for a SQLite store's commit thread. Only a draft does not see its own writes. */
export function untilDrafting(store: Store): Promise<void> {
  const probe = (): Promise<unknown> =>
    store.repeatableTransaction(async (tx) => {
      await tx.saveAgent(agentRecord("probe"));
      throw (await tx.lockAgent("probe")) ? "locked" : "drafted";
    });
  return vi.waitFor(() => expect(probe()).rejects.toBe("drafted"), 30_000);
}
