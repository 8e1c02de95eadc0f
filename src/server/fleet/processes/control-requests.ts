import type { ProcessControl } from "../../../supervise/backend.js";
import { ProcessError } from "../../../supervise/process-error.js";
import type { ControlRequest } from "../../../supervise/process-record.js";
import type { StoredProcess } from "./stored-process.js";

/** Runs on a process's owner: carries out the control requests of other replicas, and stores each outcome. */
export class ControlRequestHandler {
  private taken = new Set<string>();

  constructor(
    private readonly process: StoredProcess,
    private readonly control: ProcessControl,
    private readonly now: () => number,
  ) {}

  handleOpen(): void {
    const { orders = [] } = this.process.record;
    const open = orders.filter(({ outcome, until }) => outcome === undefined && until > this.now());
    // After an unexpected error the request stays open, for the next owner or until it expires.
    for (const request of open) if (!this.taken.has(request.id)) this.carryOut(request).catch(() => {});
    this.taken = new Set(open.map(({ id }) => id));
  }

  private async carryOut({ id, verb }: ControlRequest): Promise<void> {
    const outcome: ControlRequest["outcome"] = {};
    try {
      await this.control[verb]();
    } catch (error) {
      if (!(error instanceof ProcessError && ["illegal_transition", "cannot_start"].includes(error.code))) throw error;
      outcome.refusal = { code: error.code, message: error.message };
    }
    await this.process.amend(({ orders }) => ({
      orders: orders?.map((request) => (request.id === id ? { ...request, outcome } : request)),
    }));
  }
}
