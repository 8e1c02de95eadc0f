import type { EventFields, KnownEvent } from "../../../core/events/event.js";
import type { CallFields, ResponseFields, ResultFields } from "../model-output.js";
import type { SeenRecords } from "../seen-records.js";
import type { ToolRole } from "./client-tools.js";
import { stopIn } from "./hook-messages.js";
import type { Moment, RunWriter } from "./run-writer.js";

export type Ending = EventFields["run_end"];

/** No real response has this many calls; the bound is for a file in which one never ends. */
const MAX_DEFERRED_EVENTS = 1000;

/**
 * One run of a transcript. Clients write a response in pieces, with results in between and the usage last. So a
 * response and the events after it are held back until the next response begins.
 */
export class TranscriptRun {
  /** The results that came before their calls, by the id of the call. */
  readonly earlyResults = new Map<string | undefined, { moment: Moment; read(): void }>();
  private latest?: { key: string; fields: ResponseFields; batch: string; hasCalls?: true };
  private responses = 0;
  private deferred: (() => void)[] = [];
  private readonly openCalls = new Map<string | undefined, CallFields>();
  private expected?: { ending: Ending; moment: Moment };
  /** Why a hook stopped the run, in a client that lets the model go on to a reply. */
  private stop?: { ending: Ending; moment: Moment };

  /** `seenCalls` is shared by the runs of a conversation. */
  constructor(
    private readonly writer: RunWriter,
    private readonly seenCalls: SeenRecords,
  ) {}

  /** How the run ends if the transcript holds no more of it. Undefined while it is still going. */
  get ending(): Ending | undefined {
    return this.expected?.ending;
  }

  /** The batch id of the latest response's calls. */
  get batch(): string | undefined {
    return this.latest?.batch;
  }

  /** Whether the latest response made a call. */
  get hasCalled(): boolean {
    return this.latest?.hasCalls === true;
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
    this.deferred.push(() => this.writer.send({ type: "model_response", ...fields }, moment));
    return fields;
  }

  /** Adds a call to the latest response's batch, unless the call names another. */
  call(call: CallFields, { toolKind, asksPerson }: ToolRole, moment: Moment): void {
    this.expected = undefined;
    if (this.latest) this.latest.hasCalls = true;
    this.openCalls.set(call.call, call);
    this.seenCalls.isNew(call.call ?? "");
    this.add({ type: "tool_call", ...call, toolKind, batch: call.batch ?? this.batch }, moment);
    if (asksPerson) this.add({ type: "approval_request", action: call.tool, call: call.call }, moment);
    this.earlyResults.get(call.call)?.read();
    this.earlyResults.delete(call.call);
  }

  openCall(id: string | undefined): CallFields | undefined {
    return this.openCalls.get(id);
  }

  /** Clients repeat results, so a result for no open call is ignored. */
  result(result: ResultFields, moment: Moment): void {
    if (!this.openCalls.delete(result.call)) return;
    this.add({ type: "tool_result", ...result }, moment);
    if (result.blocked) this.noteStop(result.output, moment);
  }

  add(event: KnownEvent, moment: Moment): void {
    this.deferred.push(() => this.writer.send(event, moment));
    if (!this.latest || this.deferred.length > MAX_DEFERRED_EVENTS) this.flush();
  }

  /** Names this run as the parent of the subagent whose conversation has this id. */
  adopt(subagent: string): void {
    this.writer.adopt(subagent);
  }

  /** Gives this run an id by which subagents may name it as their parent. */
  alias(link: string): void {
    this.writer.alias(link);
  }

  expectEnding(ending: Ending | undefined, moment: Moment): void {
    this.expected = ending && { ending, moment };
  }

  /** If a hook's message holds the guard's stop, the run counts as stopped whatever follows. */
  noteStop(message: unknown, moment: Moment): void {
    const error = stopIn(message);
    if (error !== undefined) this.stop ??= { ending: { status: "stopped", error }, moment };
  }

  /** Sends what is left, and the expected ending if there is one. */
  close(): void {
    this.flush();
    const last = this.expected ?? this.stop;
    if (last) this.writer.send({ type: "run_end", ...(this.stop ?? last).ending }, last.moment);
  }

  private flush(): void {
    const steps = this.deferred;
    this.deferred = [];
    for (const step of steps) step();
  }
}
