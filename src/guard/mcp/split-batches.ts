import type { Json, JsonObject } from "../../core/events/json.js";
import { slide } from "../../core/facts/bounded.js";

interface SplitBatch {
  /** The ids of the requests that went on to the server, as JSON. */
  awaited: Set<string>;
  /** The proxy's own responses, as JSON. */
  answers: string[];
}

const MAX_BATCHES = 1000;

/** Holds the proxy's answers to a batch until the server's come, since JSON-RPC answers a batch with one list. */
export class SplitBatches {
  private batches: SplitBatch[] = [];

  constructor(private readonly send: (line: string) => void) {}

  /** `forwarded` are the batch's messages that the server gets. */
  hold(answers: string[], forwarded: JsonObject[]): void {
    const requests = forwarded.filter(({ id, method }) => id !== undefined && method !== undefined);
    slide(this.batches, { answers, awaited: new Set(requests.map(({ id }) => JSON.stringify(id))) }, MAX_BATCHES);
    this.release(({ awaited }) => awaited.size === 0);
  }

  /** Takes the answers that belong in one list with the server's response of this id. */
  take(id: Json | undefined): string[] {
    return this.remove(({ awaited }) => awaited.has(JSON.stringify(id))).flatMap(({ answers }) => answers);
  }

  /** Stops waiting for the response of this id, because it came by itself or its request was cancelled. */
  forget(id: Json | undefined): void {
    // A server that takes no batches says so without an id.
    this.release(({ awaited }) => id === null || (awaited.delete(JSON.stringify(id)) && awaited.size === 0));
  }

  /** Sends the answers as lists of their own. */
  release(isDue: (batch: SplitBatch) => boolean = () => true): void {
    for (const { answers } of this.remove(isDue)) this.send(`[${answers.join(",")}]\n`);
  }

  private remove(isDue: (batch: SplitBatch) => boolean): SplitBatch[] {
    const due = this.batches.filter(isDue);
    this.batches = this.batches.filter((batch) => !due.includes(batch));
    return due;
  }
}
