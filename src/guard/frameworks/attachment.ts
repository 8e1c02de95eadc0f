import { sliceOf } from "../../core/events/slice.js";
import { toText } from "../../core/events/to-json.js";
import type { Logger } from "../monitor/announcer.js";
import type { HealthMonitor } from "../monitor/health-monitor.js";
import { type AdapterOptions, monitorFor } from "../monitor/monitor-for.js";
import type { FieldsOf, Run, ToolCall } from "../monitor/run.js";

/** Connects an adapter to a monitor, or to a run that the user has started. */
export class Attachment {
  private readonly target: { run: Run } | { monitor: HealthMonitor };
  private readonly logger: Logger | null;
  private hasFaulted = false;

  /** Throws a `ConfigError` if the options are wrong: better now than in the middle of a run. */
  constructor(private readonly options: AdapterOptions = {}) {
    this.target = options.run ? { run: options.run } : { monitor: monitorFor(options) };
    this.logger = options.logger === undefined ? console : options.logger;
  }

  /** `hasHistory`: the model is given more than this one message. */
  start(input: string | undefined, hasHistory: boolean, session?: string): AttachedRun {
    if ("run" in this.target) return new AttachedRun(this.target.run, false);
    const fields = {
      ...sliceOf(this.options),
      input,
      hasHistory: hasHistory || undefined,
      session: this.options.session ?? session,
    };
    return new AttachedRun(this.target.monitor.startRun(fields), true);
  }

  /**
   * Runs code that reads a framework's data. An error is logged, not thrown: an unknown shape must not break the agent.
   */
  safely<Result>(translate: () => Result): Result | undefined {
    try {
      return translate();
    } catch (error) {
      if (!this.hasFaulted)
        this.logger?.error(`Telltale could not record a step, and let it through: ${toText(error)}`);
      this.hasFaulted = true;
      return undefined;
    }
  }
}

/** One call of a framework, from its prompt to its reply. A run that the user started is left for the user to end. */
export class AttachedRun {
  hasEnded = false;
  private batch = crypto.randomUUID();
  private instructions: string | undefined;
  private stopListening: (() => void) | undefined;

  constructor(
    readonly run: Run,
    private readonly isOwn: boolean,
  ) {}

  /** What to tell the user, if the guard has stopped the run. */
  get stopMessage(): string | undefined {
    const { action, message } = this.run.verdict;
    return action === "stop" ? message : undefined;
  }

  /** Records the system prompt when it has changed. */
  recordPrompt(text: string | undefined): void {
    if (text && text !== this.instructions) this.run.prompt(text);
    this.instructions = text;
  }

  /** Records a response. The tool calls that follow form its batch. */
  respond(response: FieldsOf<"model_response">): void {
    this.startBatch();
    this.run.modelResponse(response);
  }

  startBatch(): void {
    this.batch = crypto.randomUUID();
  }

  call(tool: string, args: unknown, call: string | undefined): ToolCall {
    return this.run.toolCall(tool, args, { call, batch: this.batch });
  }

  /** What to tell the model, if its reply is to be sent back. */
  objectionTo(reply: string | undefined): string | undefined {
    return reply && !this.hasEnded ? this.run.review(reply).message : undefined;
  }

  /** Ends the run when the signal aborts. A framework may give a new signal for each step: the last one counts. */
  endOnAbort(signal: AbortSignal | undefined, afterwards?: () => void): void {
    this.stopListening?.();
    if (signal === undefined || this.hasEnded) return;
    const abort = (): void => {
      this.fail(signal.reason, signal);
      afterwards?.();
    };
    signal.addEventListener("abort", abort, { once: true });
    this.stopListening = () => signal.removeEventListener("abort", abort);
    if (signal.aborted) abort();
  }

  /** Ends the run as cancelled after an abort, and as an error otherwise. A timeout counts as an error. */
  fail(error: unknown, signal?: AbortSignal): void {
    const cause: unknown = signal?.aborted ? signal.reason : error;
    const name = (cause as Partial<Error> | undefined)?.name;
    const isCancelled = name !== "TimeoutError" && (signal?.aborted === true || name === "AbortError");
    this.end(isCancelled ? { status: "cancelled" } : { status: "error", error: cause });
  }

  end(fields?: Parameters<Run["end"]>[0]): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.stopListening?.();
    if (this.isOwn) this.run.end(this.stopMessage === undefined ? fields : { status: "stopped" });
  }
}
