import type { EventFields, KnownEvent } from "../../events/event.js";
import type { CallFields, ResponseFields, ResultFields } from "../model-output.js";
import type { ToolRole } from "./client-tools.js";
import type { Moment, RunOutlet } from "./run-outlet.js";

export type Ending = EventFields["run_end"];

/** No real response has this many calls; the bound is for a file in which one never ends. */
const MAX_DEFERRED_EVENTS = 1000;

/**
 * One run of a transcript. Clients write a response in pieces, with results in between and its usage last,
 * so it goes out when the next one begins, ahead of its calls.
 */
export class TranscriptRun {
  private latest?: { key: string; fields: ResponseFields; batch: string };
  private responses = 0;
  private deferred: (() => void)[] = [];
  private readonly openCalls = new Map<string | undefined, CallFields>();
  private expected?: { ending: Ending; moment: Moment };

  constructor(private readonly outlet: RunOutlet) {}

  /** How the run ends if the transcript holds no more of it. Undefined while it is still going. */
  get ending(): Ending | undefined {
    return this.expected?.ending;
  }

  isLatestResponse(key: string): boolean {
    return this.latest?.key === key;
  }

  /** The fields of the response with this key, for the caller to fill in. A new key begins a new response. */
  response(key: string, moment: Moment): ResponseFields {
    if (this.latest?.key === key) return this.latest.fields;
    this.flush();
    const fields: ResponseFields = {};
    this.latest = { key, fields, batch: String(++this.responses) };
    this.deferred.push(() => this.outlet.send({ type: "model_response", ...fields }, moment));
    return fields;
  }

  /** A call of the latest response. */
  call(call: CallFields, { toolKind, asksPerson }: ToolRole, moment: Moment): void {
    this.expected = undefined;
    this.openCalls.set(call.call, call);
    this.add({ type: "tool_call", ...call, toolKind, batch: this.latest?.batch }, moment);
    if (asksPerson) this.add({ type: "approval_request", action: call.tool, call: call.call }, moment);
  }

  openCall(id: string | undefined): CallFields | undefined {
    return this.openCalls.get(id);
  }

  /** Clients repeat results, so one that answers no open call is passed over. */
  result(result: ResultFields, moment: Moment): void {
    if (this.openCalls.delete(result.call)) this.add({ type: "tool_result", ...result }, moment);
  }

  add(event: KnownEvent, moment: Moment): void {
    this.deferred.push(() => this.outlet.send(event, moment));
    if (!this.latest || this.deferred.length > MAX_DEFERRED_EVENTS) this.flush();
  }

  /** Names this run as the parent of the subagent whose conversation has this id. */
  adopt(subagent: string): void {
    this.outlet.adopt(subagent);
  }

  /** Gives this run an id by which subagents may name it as their parent. */
  alias(link: string): void {
    this.outlet.alias(link);
  }

  expect(ending: Ending | undefined, moment: Moment): void {
    this.expected = ending && { ending, moment };
  }

  /** Sends what is left, and the expected ending if there is one. */
  close(): void {
    this.flush();
    if (this.expected) this.outlet.send({ type: "run_end", ...this.expected.ending }, this.expected.moment);
  }

  private flush(): void {
    const steps = this.deferred;
    this.deferred = [];
    for (const step of steps) step();
  }
}
