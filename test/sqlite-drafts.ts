import { expect, vi } from "vitest";
import type { Store } from "../src/server/store/store.js";
import { agentRecord } from "./store-rows.js";

/** Waits for a SQLite store's commit thread. Only a draft does not see its own writes. */
export function untilDrafting(store: Store): Promise<void> {
  async function probe() {
    const tries = [];
    const work = async (tx) => {
      await tx.saveAgent(agentRecord("probe"));
      tries.push((await tx.lockAgent("probe")) ? "locked" : "drafted");
      throw "undone";
    };
    await expect(store.repeatableTransaction(work)).rejects.toBe("undone");
    expect(tries).toEqual(["drafted", "locked"]);
  }
  return vi.waitFor(probe, 30_000);
}
