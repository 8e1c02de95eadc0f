import { createHash, createHmac } from "node:crypto";
import { hashJson } from "../../../core/events/hash.js";
import type { Json } from "../../../core/events/json.js";
import type { TriggerReceipt } from "../../store/records.js";
import type { Store, StoreTransaction } from "../../store/store.js";
import { FleetError } from "../fleet-error.js";

const KEPT_MS = 24 * 3_600_000;

/** The `Idempotency-Key` of one request to trigger a process. */
export class IdempotencyKey {
  private readonly id: string;
  private readonly bodyHash: string;

  constructor(
    private readonly agent: string,
    key: string,
    body: Json,
    private readonly now: number,
  ) {
    // The key itself is not stored, so a reader of the store cannot guess a short payload from its hash.
    this.id = createHash("sha256").update(key).digest("base64url");
    this.bodyHash = createHmac("sha256", key).update(hashJson(body)).digest("base64url");
  }

  /** The answer that an earlier request with this key got. Throws if that request had another body. */
  async earlierAnswer(store: Pick<Store, "getReceipt">): Promise<TriggerReceipt["answer"] | undefined> {
    const receipt = await store.getReceipt(this.agent, this.id);
    if (receipt === undefined || receipt.keptUntil <= this.now) return undefined;
    if (receipt.bodyHash === this.bodyHash) return receipt.answer;
    const message = "This Idempotency-Key came before with another body, so nothing was queued. Use a new key for it.";
    throw new FleetError("key_reused", message);
  }

  remember(transaction: StoreTransaction, answer: TriggerReceipt["answer"]): Promise<void> {
    const { agent, id, bodyHash, now } = this;
    return transaction.saveReceipt({ agent, id, bodyHash, keptUntil: now + KEPT_MS, answer });
  }
}
