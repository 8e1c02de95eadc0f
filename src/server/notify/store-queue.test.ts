import { describe, onTestFinished } from "vitest";
import { deliveryContract } from "../../../test/delivery-contract.js";
import { describeWithPostgres } from "../../../test/programs.js";
import { openStore } from "../store/open-store.js";
import { StoreQueue } from "./store-queue.js";

async function openQueue(database: string) {
  const store = await openStore(database);
  let isOpen = true;
  onTestFinished(() => {
    isOpen = false;
    return store.close();
  });
  return {
    queue: new StoreQueue(store, () => ({ isMine: () => isOpen, leaseMs: 60_000 })),
    add: (notice, deliveries) => store.transaction((transaction) => transaction.addNotices([notice], deliveries)),
  };
}

describe("on SQLite", () => deliveryContract(() => openQueue(":memory:")));
describeWithPostgres("on PostgreSQL", (postgres) => deliveryContract(() => openQueue(postgres.newStoreUrl())));
