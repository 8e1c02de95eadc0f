import type { EventFields, EventInput, EventTime } from "../../core/events/event.js";
import type { Json } from "../../core/events/json.js";
import type { Place, TraceSink } from "./format.js";
import { type CallRef, OpenCalls } from "./open-calls.js";
import { reportUnread, UNASKED_RESULT } from "./unread-tools.js";

/** Where a message is in its file, and when it was written. */
export interface Moment {
  place: Place;
  time?: EventTime;
}

export interface ConversationOptions {
  agent?: string;
  session?: string;
  /** The id of run number `turn`, from 1. Default: `turn-1`, `turn-2` and so on. */
  runId?(turn: number): string;
  /** For a subagent, the run that started it. Its prompts come from no person, so they are recorded as a `trigger`. */
  parent?: string;
  /** The model has seen earlier turns that are not read as runs of this conversation. */
  hasHistory?: true;
}

export type Call = CallRef & Omit<EventFields["tool_call"], "call" | "batch">;

export type ModelTurn = EventFields["model_response"] & {
  calls?: Call[];
  /** Whether the run is over unless the model goes on. Default: it made no calls. */
  isFinal?: boolean;
};

type Message = Moment & { text: string | undefined };

/**
 * Cuts a list of messages into runs: a prompt opens one, and the model's last text without calls is its reply.
 * Both are known only in hindsight, so `run_start` waits for the model and `run_end` for the next prompt.
 */
export class Conversation {
  private turns = 0;
  private batches = 0;
  private run: string | undefined;
  private calls = new OpenCalls();
  private prompts: Message[] = [];
  private instructions: Message[] = [];
  private reply: Message | undefined;
  private last: Moment = { place: {} };

  constructor(
    private readonly sink: TraceSink,
    private readonly options: ConversationOptions = {},
  ) {}

  /** The id of the open run. */
  get runId(): string | undefined {
    return this.run;
  }

  /** Whether the model's latest response was a final answer. */
  get isAnswered(): boolean {
    return this.reply !== undefined;
  }

  /** A system or developer message. Several in a row are one prompt. */
  addInstructions(text: string | undefined, moment: Moment): void {
    if (text !== undefined) this.instructions.push({ ...moment, text });
  }

  /** A person's message. Several in a row open one run. */
  prompt(text: string | undefined, moment: Moment): void {
    this.prompts.push({ text, ...moment });
  }

  respond(turn: ModelTurn, moment: Moment): void {
    const { calls = [], isFinal = calls.length === 0, ...response } = turn;
    this.begin(moment);
    this.emit({ type: "model_response", ...response }, moment);
    this.reply = isFinal ? { ...moment, text: response.text } : undefined;
    if (calls.length === 0) return;
    const batch = `batch-${++this.batches}`;
    const ids = this.calls.start(calls);
    for (const [index, { tool, args, toolKind, annotations }] of calls.entries()) {
      this.emit({ type: "tool_call", tool, args, call: ids[index], batch, toolKind, annotations }, moment);
    }
  }

  result(of: CallRef, result: Omit<EventFields["tool_result"], "call">, moment: Moment): void {
    if (this.run === undefined) this.begin(moment);
    this.emit({ type: "tool_result", call: this.calls.answer(of), ...result }, moment);
  }

  /** Called before a result. One that follows a response without calls shows that a call was not read. */
  requireCall(moment: Moment): void {
    if (!this.reply || !this.calls.isEmpty) return;
    this.sink.problem(UNASKED_RESULT, moment.place);
    this.gap(moment);
  }

  /** Any other event. It joins the run of the latest prompt. */
  note(event: EventInput, moment: Moment): void {
    this.begin(moment);
    this.emit({ ...event }, moment);
  }

  /** Takes what the reader did not understand. If that holds a call or a result, the run is incomplete. */
  passOver(value: Json | undefined, moment: Moment): void {
    if (reportUnread(this.sink, value, moment.place)) this.gap(moment);
  }

  /** The trace lacks something here, so the text before it is not known to be a final answer. */
  gap(moment: Moment): void {
    this.note({ type: "gap" }, moment);
    this.reply = undefined;
  }

  /** Ends the open run with `ending` if the trace has one, else with its reply, else as cancelled. */
  endRun(ending?: EventFields["run_end"], moment: Moment = this.reply ?? this.last): void {
    if (this.run === undefined) return;
    const implied: EventFields["run_end"] = this.reply ? { reply: this.reply.text } : { status: "cancelled" };
    this.emit({ type: "run_end", status: "ok", ...(ending ?? implied) }, moment);
    this.run = this.reply = undefined;
  }

  /** Called after the last message. A run without a final answer stays open, as does an unanswered prompt. */
  end(): void {
    if (this.prompts.length > 0 || this.run !== undefined) this.begin(this.last);
    if (this.reply) this.endRun();
  }

  /** Starts a run for the prompts so far, if needed. `respond` and `note` call this themselves. */
  begin(moment: Moment): void {
    if (this.prompts.length > 0) this.endRun();
    if (this.run === undefined) this.startRun(this.prompts[0] ?? moment);
    const [first] = this.instructions;
    if (first === undefined) return;
    const text = joined(this.instructions.splice(0)) ?? "";
    this.emit({ type: "prompt", text }, { place: first.place, time: this.last.time ?? first.time });
  }

  private startRun(moment: Moment): void {
    const { parent, hasHistory, runId = (turn) => `turn-${turn}` } = this.options;
    const text = joined(this.prompts.splice(0));
    this.run = runId(++this.turns);
    this.calls = new OpenCalls();
    this.emit(
      { type: "run_start", ...(parent === undefined ? { input: text, hasHistory } : { parent, trigger: text }) },
      moment,
    );
  }

  private emit(event: EventInput, moment: Moment): void {
    event.agent = this.options.agent;
    event.run = this.run;
    event.session = this.options.session;
    event.time = moment.time;
    this.last = moment;
    this.sink.event(event, moment.place);
  }
}

function joined(messages: Message[]): string | undefined {
  const texts = messages.flatMap(({ text }) => text ?? []);
  return texts.length === 0 ? undefined : texts.join("\n\n");
}
