import type { EventFields, EventInput, EventTime } from "../../core/events/event.js";
import type { Place, TraceSink } from "./format.js";
import { type CallRef, OpenCalls } from "./open-calls.js";

/** Where and when something was said. */
export interface Moment {
  place: Place;
  time?: EventTime;
}

export interface ConversationOptions {
  agent?: string;
  session?: string;
  /** The id of run number `turn`, from 1. Default: `turn-1`, `turn-2` and so on. */
  runId?(turn: number): string;
  /** For a subagent, the run that started it. Its prompts come from no person, so they are a `trigger`. */
  parent?: string;
}

export type Call = CallRef & Omit<EventFields["tool_call"], "call" | "batch">;

export type ModelTurn = EventFields["model_response"] & {
  calls?: Call[];
  /** Whether the run is over unless the model goes on. Default: it made no calls. */
  isFinal?: boolean;
};

type Said = Moment & { text: string | undefined };

/**
 * Cuts a list of messages into runs: a prompt opens one, and the model's last text without calls is its reply.
 * Both are known only in hindsight, so `run_start` waits for the model and `run_end` for the next prompt.
 */
export class Conversation {
  private turns = 0;
  private batches = 0;
  private run: string | undefined;
  private calls = new OpenCalls();
  private prompts: Said[] = [];
  private instructions: Said[] = [];
  private reply: Said | undefined;
  private last: Moment = { place: {} };

  constructor(
    private readonly sink: TraceSink,
    private readonly options: ConversationOptions = {},
  ) {}

  /** The id of the open run. */
  get runId(): string | undefined {
    return this.run;
  }

  /** Whether the model's last word was a final answer. */
  get isAnswered(): boolean {
    return this.reply !== undefined;
  }

  /** A system or developer message. Several in a row are one prompt. */
  instruct(text: string | undefined, moment: Moment): void {
    if (text !== undefined) this.instructions.push({ ...moment, text });
  }

  /** A person's message. Several in a row open one run. */
  prompt(text: string | undefined, moment: Moment): void {
    this.prompts.push({ text, ...moment });
  }

  respond(turn: ModelTurn, moment: Moment): void {
    const { text, reasoning, model, finishReason, inputTokens, outputTokens, maxTokens, costUsd, settings } = turn;
    const { calls = [], isFinal = calls.length === 0 } = turn;
    this.begin(moment);
    // Fields are named because object rest is slow enough to show in a whole scan.
    const type = "model_response";
    this.emit(
      { type, text, reasoning, model, finishReason, inputTokens, outputTokens, maxTokens, costUsd, settings },
      moment,
    );
    this.reply = isFinal ? { text, place: moment.place, time: moment.time } : undefined;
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

  /** Any other event. It joins the run of the latest prompt. */
  note(event: EventInput, moment: Moment): void {
    this.begin(moment);
    this.emit({ ...event }, moment);
  }

  /** Ends the open run: as the trace says, else with its reply, else as one that a person broke off. */
  endRun(ending?: EventFields["run_end"], moment: Moment = this.reply ?? this.last): void {
    if (this.run === undefined) return;
    const implied: EventFields["run_end"] = this.reply ? { reply: this.reply.text } : { status: "cancelled" };
    this.emit({ type: "run_end", status: "ok", ...(ending ?? implied) }, moment);
    this.run = this.reply = undefined;
  }

  /** The messages are over. A run without a final answer stays open, as does a prompt that nobody answered. */
  end(): void {
    if (this.prompts.length > 0 || this.run !== undefined) this.begin(this.last);
    if (this.reply) this.endRun();
  }

  /** Opens the run that the prompts so far call for. Responses and notes do this by themselves. */
  begin(moment: Moment): void {
    if (this.prompts.length > 0) this.endRun();
    if (this.run === undefined) this.startRun(this.prompts[0] ?? moment);
    const [first] = this.instructions;
    if (first === undefined) return;
    const text = joined(this.instructions.splice(0)) ?? "";
    this.emit({ type: "prompt", text }, { place: first.place, time: this.last.time ?? first.time });
  }

  private startRun(moment: Moment): void {
    const { parent, runId = (turn) => `turn-${turn}` } = this.options;
    const text = joined(this.prompts.splice(0));
    this.run = runId(++this.turns);
    this.calls = new OpenCalls();
    this.emit({ type: "run_start", ...(parent === undefined ? { input: text } : { parent, trigger: text }) }, moment);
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

function joined(messages: Said[]): string | undefined {
  const texts = messages.flatMap(({ text }) => text ?? []);
  return texts.length === 0 ? undefined : texts.join("\n\n");
}
