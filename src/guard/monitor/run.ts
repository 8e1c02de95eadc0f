import type { EventEnvelope, EventFields, EventTime, EventType } from "../../core/events/event.js";
import type { Finding, Verdict } from "../../core/events/finding.js";
import type { ReportOptions } from "../../traces/reports/forensic/report.js";

/** An event's own fields, without those in `Given`, and with an optional time and id. */
export type FieldsOf<Type extends EventType, Given extends string = never> = Omit<EventFields[Type], Given> &
  Pick<EventEnvelope<EventTime>, "time" | "id">;

export type RunOptions = FieldsOf<"run_start"> & {
  /** The run's id. Default: a random one. */
  run?: string;
  session?: string;
};

/** A tool call that waits for its result. */
export interface ToolCall {
  readonly id: string;
  /** `allow`, `block` or `stop`. Unless it is `allow`, do not run the tool: give the model its message instead. */
  readonly verdict: Verdict;
  /** Records what the tool returned. The verdict is `allow`, `nudge` or `stop`. */
  result(output?: unknown, fields?: FieldsOf<"tool_result", "call" | "output">): Verdict;
  /** Records that the tool threw. */
  fail(error: unknown): Verdict;
}

/** One piece of an agent's work. Each method records an event and gives the guard's verdict; none of them throws. */
export interface Run {
  readonly id: string;
  /** The verdict on the latest event. */
  readonly verdict: Verdict;
  /** Records a call before the tool runs. */
  toolCall(tool: string, args?: unknown, fields?: FieldsOf<"tool_call", "tool" | "args">): ToolCall;
  /** Records a result when the `ToolCall` is no longer at hand. */
  toolResult(fields: FieldsOf<"tool_result">): Verdict;
  modelResponse(fields: FieldsOf<"model_response">): Verdict;
  userMessage(text: string, fields?: FieldsOf<"user_message", "text">): Verdict;
  decision(action: string, fields?: FieldsOf<"decision", "action">): Verdict;
  guardrail(action: string, fields: FieldsOf<"guardrail", "action">): Verdict;
  approvalRequest(action: string, fields?: FieldsOf<"approval_request", "action">): Verdict;
  retrieval(source: string, fields?: FieldsOf<"retrieval", "source">): Verdict;
  prompt(text: string, fields?: FieldsOf<"prompt", "text">): Verdict;
  handoff(to: string, fields?: FieldsOf<"handoff", "to">): Verdict;
  compaction(fields?: FieldsOf<"compaction">): Verdict;
  /** Records that events of the run were lost here, so that nothing is judged across this point. */
  gap(fields?: FieldsOf<"gap">): Verdict;
  check(kind: EventFields["check"]["kind"], fields: FieldsOf<"check", "kind">): Verdict;
  /** Records the end of a background job, which an earlier result named as its `job`. */
  jobEnd(job: string, fields?: FieldsOf<"job_end", "job">): Verdict;
  memory(op: EventFields["memory"]["op"], fields?: FieldsOf<"memory", "op">): Verdict;
  error(error: unknown, fields?: FieldsOf<"error", "message">): Verdict;
  heartbeat(fields?: FieldsOf<"heartbeat">): Verdict;
  /** Scores the run from 0 (bad) to 1 (good), also after its end. */
  feedback(score: number | boolean, fields?: FieldsOf<"feedback", "score">): Verdict;
  /**
   * Holds a reply against the record before the run ends with it. On a `nudge`, give the model the message and let it
   * go on. A run is sent back only once.
   */
  review(reply: string): Verdict;
  /** Ends the run. The status defaults to `error` if there is one, else `ok`; after a `stop` verdict it is `stopped`. */
  end(fields?: FieldsOf<"run_end", "error"> & { error?: unknown }): void;
  /** Starts a subagent's run. It shares this run's budget, and has its version, environment, user and tags. */
  startChild(options?: Omit<RunOptions, "parent">): Run;
  /**
   * Guards a plain function as the tool `name`. Results and errors pass through unchanged.
   * When the guard refuses a call, the function is not run and a `GuardError` is thrown in its place.
   */
  wrap<Args extends unknown[], Result>(name: string, fn: (...args: Args) => Result): (...args: Args) => Result;
  /** The latest nudge that was not taken yet. Add it to the model's next request. */
  takeNudge(): string | undefined;
  /** This run's findings so far. */
  classify(): Finding[];
  /** A forensic report of this run and its subagents so far, with secrets masked. */
  report(options?: ReportOptions): string;
}
