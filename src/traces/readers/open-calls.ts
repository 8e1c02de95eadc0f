import { UniqueNames } from "./unique-names.js";

/** A tool call as its trace gives it. */
export interface CallRef {
  id?: string;
  tool?: string;
}

/** How many calls of earlier responses are remembered, in case their results come late. */
const MAX_UNANSWERED = 256;

/** Pairs the results of one run with their calls, where the trace's ids may be missing or reused. */
export class OpenCalls {
  private open: (CallRef & { call: string })[] = [];
  private readonly names = new UniqueNames();
  private count = 0;

  /** Opens the calls of one model response, and returns for each an id that is unique in the run. */
  start(calls: CallRef[]): string[] {
    const batch = calls.map(({ id, tool }) => ({ id, tool, call: this.names.unique(id ?? `call-${++this.count}`) }));
    // The newest come first, so that an old call without a result does not take the result of a later one.
    this.open = [...batch, ...this.open.slice(0, MAX_UNANSWERED)];
    return batch.map(({ call }) => call);
  }

  get isEmpty(): boolean {
    return this.open.length === 0;
  }

  /** The unique id of the call that a result answers. */
  answer({ id, tool }: CallRef): string | undefined {
    let index = this.open.findIndex((call) => (id === undefined ? tool && call.tool === tool : call.id === id));
    if (index === -1) index = this.open.findIndex((call) => id === undefined || call.id === undefined);
    return index === -1 ? id : this.open.splice(index, 1)[0]?.call;
  }
}
