import type { ProcessMoves } from "../../../supervise/keeper.js";
import { ProcessError } from "../../../supervise/process-error.js";
import type { Order } from "../../../supervise/process-record.js";
import type { StoredProcess } from "./stored-process.js";

/** Makes, on a process's owner, the moves that other replicas have asked for, and tells them how each went. */
export class OrderTaker {
  private taken = new Set<string>();

  constructor(
    private readonly process: StoredProcess,
    private readonly moves: ProcessMoves,
    private readonly now: () => number,
  ) {}

  obey(): void {
    const { orders = [] } = this.process.record;
    const open = orders.filter(({ outcome, until }) => outcome === undefined && until > this.now());
    // One that fails for any other reason than a refusal stays open: for the next owner, or until its time is up.
    for (const order of open) if (!this.taken.has(order.id)) this.carryOut(order).catch(() => {});
    this.taken = new Set(open.map(({ id }) => id));
  }

  private async carryOut({ id, verb }: Order): Promise<void> {
    const outcome: Order["outcome"] = {};
    try {
      await this.moves[verb]();
    } catch (error) {
      if (!(error instanceof ProcessError && ["illegal_transition", "cannot_start"].includes(error.code))) throw error;
      outcome.refusal = { code: error.code, message: error.message };
    }
    await this.process.amend(({ orders }) => ({
      orders: orders?.map((order) => (order.id === id ? { ...order, outcome } : order)),
    }));
  }
}
