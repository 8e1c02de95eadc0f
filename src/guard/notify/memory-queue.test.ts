import { deliveryContract } from "../../../test/delivery-contract.js";
import { MemoryQueue } from "./memory-queue.js";

deliveryContract(async () => {
  const queue = new MemoryQueue();
  const add = (notice, deliveries) => deliveries.map((delivery) => queue.add({ notice, delivery }));
  return { queue, add };
});
