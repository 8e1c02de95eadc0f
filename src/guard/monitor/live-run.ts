import { ALLOW } from "../../core/engine/runs/guard.js";
import type { EventFields } from "../../core/events/event.js";
import type { Finding, Verdict } from "../../core/events/finding.js";
import { isObject, type Json } from "../../core/events/json.js";
import { withDefaults } from "../../core/events/slice.js";
import { readableFields, toPayload } from "../../core/events/to-json.js";
import { CHALLENGE } from "../../traces/readers/coding-agents/hook-messages.js";
import type { ReportOptions } from "../../traces/reports/forensic/report.js";
import type { Recorder } from "./recorder.js";
import type { FieldsOf, Run, RunOptions, ToolCall } from "./run.js";
import { type RunLog, reportOn } from "./run-log.js";
import { ToolWrapper } from "./tool-wrapper.js";

export function startRun(recorder: Recorder, options?: RunOptions): Run {
  const fields = readableFields(options);
  const id = idFrom(fields?.run) ?? crypto.randomUUID();
  const { log, verdict } = recorder.record({ ...fields, type: "run_start", run: id });
  return new LiveRun(recorder, id, log, verdict);
}

export function rejoinRun(recorder: Recorder, id: string): Run | undefined {
  const log = recorder.logOf(id);
  return log && new LiveRun(recorder, id, log, ALLOW);
}

function idFrom(given: unknown): string | undefined {
  const isId = typeof given === "number" || typeof given === "bigint" || (typeof given === "string" && given !== "");
  return isId ? String(given) : undefined;
}

/** An error that has no fields of its own reads best as its text. */
function outputOf(error: unknown): Json {
  const json = toPayload(error);
  return isObject(json) && typeof json.error === "string" && Object.keys(json).length === 1 ? json.error : json;
}

class LiveRun implements Run {
  private nudge: string | undefined;
  /** Calls that the guard refused. Unless a result comes for them next, they were not run. */
  private refused: { call: string; batch: unknown; message?: string }[] = [];
  private readonly wrapper = new ToolWrapper(
    (tool, args, batch) => {
      const call = this.toolCall(tool, args, { batch });
      this.closeRefused();
      return call;
    },
    () => this.freshId("batch"),
  );
  private calls = 0;
  private wasSentBack = false;

  constructor(
    private readonly recorder: Recorder,
    readonly id: string,
    private log: RunLog | undefined,
    public verdict: Verdict,
  ) {}

  toolCall(tool: string, args?: unknown, given?: FieldsOf<"tool_call", "tool" | "args">): ToolCall {
    const fields = readableFields(given);
    const call = idFrom(fields?.call) ?? this.freshId("call");
    if (fields?.batch === undefined || fields.batch !== this.refused[0]?.batch) this.closeRefused();
    const verdict = this.send({ type: "tool_call", tool, args, call }, fields);
    if (verdict.action !== "allow") this.refused.push({ call, batch: fields?.batch, message: verdict.message });
    return {
      id: call,
      verdict,
      result: (output, more) => this.toolResult({ ...readableFields(more), call, output }),
      fail: (error) => this.toolResult({ call, output: outputOf(error), ok: false }),
    };
  }

  toolResult(given: FieldsOf<"tool_result">): Verdict {
    const fields = readableFields(given);
    if (this.refused.length > 0) this.refused = this.refused.filter(({ call }) => call !== idFrom(fields?.call));
    return this.send({ type: "tool_result" }, fields);
  }

  modelResponse(fields: FieldsOf<"model_response">): Verdict {
    return this.note({ type: "model_response" }, fields);
  }

  userMessage(text: string, fields?: FieldsOf<"user_message", "text">): Verdict {
    return this.note({ type: "user_message", text }, fields);
  }

  decision(action: string, fields?: FieldsOf<"decision", "action">): Verdict {
    return this.note({ type: "decision", action }, fields);
  }

  guardrail(action: string, fields: FieldsOf<"guardrail", "action">): Verdict {
    return this.note({ type: "guardrail", action }, fields);
  }

  approvalRequest(action: string, fields?: FieldsOf<"approval_request", "action">): Verdict {
    return this.note({ type: "approval_request", action }, fields);
  }

  retrieval(source: string, fields?: FieldsOf<"retrieval", "source">): Verdict {
    return this.note({ type: "retrieval", source }, fields);
  }

  prompt(text: string, fields?: FieldsOf<"prompt", "text">): Verdict {
    return this.note({ type: "prompt", text }, fields);
  }

  handoff(to: string, fields?: FieldsOf<"handoff", "to">): Verdict {
    return this.note({ type: "handoff", to }, fields);
  }

  compaction(fields?: FieldsOf<"compaction">): Verdict {
    return this.note({ type: "compaction" }, fields);
  }

  gap(fields?: FieldsOf<"gap">): Verdict {
    return this.note({ type: "gap" }, fields);
  }

  check(kind: EventFields["check"]["kind"], fields: FieldsOf<"check", "kind">): Verdict {
    return this.note({ type: "check", kind }, fields);
  }

  jobEnd(job: string, fields?: FieldsOf<"job_end", "job">): Verdict {
    return this.note({ type: "job_end", job }, fields);
  }

  memory(op: EventFields["memory"]["op"], fields?: FieldsOf<"memory", "op">): Verdict {
    return this.note({ type: "memory", op }, fields);
  }

  error(error: unknown, fields?: FieldsOf<"error", "message">): Verdict {
    return this.note({ type: "error", message: error ?? "" }, fields);
  }

  heartbeat(fields?: FieldsOf<"heartbeat">): Verdict {
    return this.send({ type: "heartbeat" }, readableFields(fields));
  }

  feedback(score: number | boolean, fields?: FieldsOf<"feedback", "score">): Verdict {
    return this.send({ type: "feedback", score }, readableFields(fields));
  }

  review(reply: string): Verdict {
    this.closeRefused();
    const objection = this.wasSentBack ? undefined : this.recorder.review(this.id, reply);
    if (objection === undefined) return ALLOW;
    this.wasSentBack = true;
    return { action: "nudge", message: `${CHALLENGE} ${objection.nudge}` };
  }

  end(given?: FieldsOf<"run_end", "error"> & { error?: unknown }): void {
    const fields = readableFields(given);
    this.note({ type: "run_end", status: fields?.status ?? (fields?.error ? "error" : "ok") }, fields);
  }

  startChild(options?: Omit<RunOptions, "parent">): Run {
    const fields: RunOptions | undefined = readableFields(options);
    const { session, summary = {} } = this.log?.run ?? {};
    return startRun(this.recorder, {
      ...withDefaults(fields ?? {}, summary),
      session: fields?.session ?? session,
      parent: this.id,
    });
  }

  wrap<Args extends unknown[], Result>(name: string, fn: (...args: Args) => Result): (...args: Args) => Result {
    return this.wrapper.wrap(name, fn);
  }

  takeNudge(): string | undefined {
    const { nudge } = this;
    this.nudge = undefined;
    return nudge;
  }

  classify(): Finding[] {
    return structuredClone(this.log?.run.findings ?? []);
  }

  report(options?: ReportOptions): string {
    return reportOn(this.log, options);
  }

  /** The step makes it unique after a restore too, when the count starts again. */
  private freshId(kind: string): string {
    return `${kind}-${this.log?.run.step ?? 0}-${++this.calls}`;
  }

  private closeRefused(): void {
    if (this.refused.length === 0) return;
    for (const { call, message } of this.refused.splice(0)) {
      this.send({ type: "tool_result", call, output: message, blocked: true });
    }
  }

  private note(event: Record<string, unknown>, fields?: object): Verdict {
    this.closeRefused();
    this.wrapper.endBatch();
    return this.send(event, readableFields(fields));
  }

  private send(event: Record<string, unknown>, fields?: object): Verdict {
    event.run = this.id;
    const { verdict, log } = this.recorder.record(fields ? { ...fields, ...event } : event, this.log);
    this.verdict = verdict;
    // If its start was refused, a later event opens the run.
    this.log ??= log;
    if (this.verdict.action === "nudge") this.nudge = this.verdict.message;
    return this.verdict;
  }
}
