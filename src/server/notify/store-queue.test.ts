import { onTestFinished } from "vitest";
import { deliveryContract } from "../../../test/delivery-contract.js";
import { openStore } from "../store/open-store.js";
import { StoreQueue } from "./store-queue.js";

deliveryContract(async () => {
  const store = await openStore(":memory:");
  let isOpen = true;
  onTestFinished(() => {
    isOpen = false;
    return store.close();
  });
  return {
    queue: new StoreQueue(store, () => ({ isMine: () => isOpen, leaseMs: 60_000 })),
    add: (notice, deliveries) => store.transaction((transaction) => transaction.addNotices([notice], deliveries)),
  };
});
