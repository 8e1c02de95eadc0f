import { ALLOW } from "../../core/engine/runs/guard.js";
import type { KnownEvent } from "../../core/events/event.js";
import { isEventType } from "../../core/events/event-fields.js";
import { excerpt } from "../../core/events/excerpt.js";
import type { Verdict } from "../../core/events/finding.js";
import { gapInPlaceOf } from "../../core/events/gap.js";
import type { Limits } from "../../core/events/limits.js";
import { parseEvent } from "../../core/events/parse-event.js";
import type { IngestAnswer } from "../../guard/client/api.js";
import { emptyAnswer } from "../../guard/client/empty-answer.js";
import type { Run } from "../../guard/monitor/run.js";

const MAX_REMEMBERED_IDS = 10_000;
const MAX_OPEN_SUBAGENTS = 1000;

/** Records the events that a program sends in its run. Those that name another run are a subagent's. */
export class RunFeed {
  private readonly subagents = new Map<string, Run>();
  /** Verdicts by event id, so that a retried event gets the same one. */
  private readonly verdicts = new Map<string, Verdict>();
  private readonly reportedFindings = new WeakMap<Run, Set<string>>();
  /** Each run's latest refused calls. A blocked result without a call id is matched to the first of them. */
  private readonly refused = new WeakMap<Run, { batch?: string; calls: string[] }>();
  private subagentCount = 0;

  constructor(
    private readonly agent: string,
    private readonly run: Run,
    private readonly limits: Limits,
  ) {}

  take(inputs: unknown[]): IngestAnswer {
    const { agent } = this;
    const answer = emptyAnswer({ [agent]: { state: "running" } });
    const fed = new Set<Run>();
    for (const [index, input] of inputs.entries()) {
      const event = this.read(input);
      if (typeof event === "string") {
        answer.rejected.push({ index, reason: event });
        continue;
      }
      const earlier = event.id === undefined ? undefined : this.verdicts.get(event.id);
      const verdict = earlier ?? this.record(event, fed);
      answer[earlier ? "duplicate" : "accepted"]++;
      if (verdict.action !== "allow") answer.verdicts.push({ index, agent, run: event.run ?? this.run.id, ...verdict });
    }
    answer.findings = [...fed].flatMap((run) => this.newFindings(run));
    return answer;
  }

  /** Subagents end with their program. */
  close(): void {
    for (const subagent of this.subagents.values()) subagent.end({ status: "cancelled" });
    this.subagents.clear();
  }

  /** The event, or why it is rejected. */
  private read(input: unknown): KnownEvent | string {
    if (input instanceof Error) return input.message;
    const parsed = parseEvent(input, this.limits);
    if (parsed.event === undefined) {
      const gap = gapInPlaceOf(input, this.limits);
      if (gap) this.find(gap.run)?.gap();
      return parsed.problem;
    }
    const { event, warning } = parsed;
    if (!isEventType(event.type)) return warning ?? `a supervised run has no event type "${excerpt(event.type)}"`;
    const isNewRun = event.run !== undefined && this.find(event.run) === undefined;
    if (isNewRun && this.subagents.size >= MAX_OPEN_SUBAGENTS) {
      return `${MAX_OPEN_SUBAGENTS} runs are open already; end some with run_end`;
    }
    return event as KnownEvent;
  }

  private find(id: string | undefined): Run | undefined {
    return id === undefined || id === this.run.id ? this.run : this.subagents.get(id);
  }

  private record(given: KnownEvent, fed: Set<Run>): Verdict {
    // A program's ids need only be unique in its own run, so the agent's record never sees them.
    const { id, agent: _agent, run: name, ...fields } = given;
    const event = fields as KnownEvent;
    const run = this.find(name) ?? this.startSubagent(String(name), event);
    fed.add(run);
    const verdict = this.send(run, event);
    if (event.type === "run_end" && name !== undefined) this.subagents.delete(name);
    if (id !== undefined) this.verdicts.set(id, verdict);
    if (this.verdicts.size > MAX_REMEMBERED_IDS) this.verdicts.delete(this.verdicts.keys().next().value ?? "");
    return verdict;
  }

  private startSubagent(name: string, event: KnownEvent): Run {
    const start = event.type === "run_start" ? event : { time: event.time, parent: undefined };
    const parent = this.find(start.parent) ?? this.run;
    const id = `${this.run.id}:${++this.subagentCount}:${name}`;
    const subagent = parent.startChild({ ...start, run: id.length <= this.limits.maxNameLength ? id : undefined });
    this.subagents.set(name, subagent);
    return subagent;
  }

  private send(run: Run, event: KnownEvent): Verdict {
    const refused = this.refused.get(run);
    if (event.type === "tool_result") {
      return run.toolResult({ ...event, call: event.call ?? (event.blocked ? refused?.calls.shift() : undefined) });
    }
    if (event.type === "tool_call") {
      const { id, verdict } = run.toolCall(event.tool, event.args, event);
      const calls = event.batch !== undefined && event.batch === refused?.batch ? refused.calls : [];
      if (verdict.action !== "allow") calls.push(id);
      this.refused.set(run, { batch: event.batch, calls });
      return verdict;
    }
    // The runtime starts and ends the program's own run.
    if (event.type === "run_start") return run.verdict.action === "stop" ? run.verdict : ALLOW;
    if (event.type !== "run_end") return recordOther(run, event);
    if (run !== this.run) run.end(event);
    return ALLOW;
  }

  private newFindings(run: Run): IngestAnswer["findings"] {
    const findings = run.classify();
    const reported = this.reportedFindings.get(run);
    this.reportedFindings.set(run, new Set(findings.map(({ id }) => id)));
    return findings.filter(({ id }) => !reported?.has(id));
  }
}

function recordOther(run: Run, event: Exclude<KnownEvent, { type: `run_${string}` | `tool_${string}` }>): Verdict {
  switch (event.type) {
    case "model_response":
      return run.modelResponse(event);
    case "user_message":
      return run.userMessage(event.text, event);
    case "decision":
      return run.decision(event.action, event);
    case "guardrail":
      return run.guardrail(event.action, event);
    case "approval_request":
      return run.approvalRequest(event.action, event);
    case "retrieval":
      return run.retrieval(event.source, event);
    case "prompt":
      return run.prompt(event.text, event);
    case "handoff":
      return run.handoff(event.to, event);
    case "compaction":
      return run.compaction(event);
    case "gap":
      return run.gap(event);
    case "check":
      return run.check(event.kind, event);
    case "job_end":
      return run.jobEnd(event.job, event);
    case "memory":
      return run.memory(event.op, event);
    case "error":
      return run.error(event.message, event);
    case "feedback":
      return run.feedback(event.score, event);
    case "heartbeat":
      return run.heartbeat(event);
  }
}
