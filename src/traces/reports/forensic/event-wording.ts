import type { TimelineEntry } from "../../../core/engine/timeline.js";
import type { AnyEvent, EventOf, KnownEvent } from "../../../core/events/event.js";
import { ENVELOPE_FIELDS, isEventType } from "../../../core/events/event-fields.js";
import { counted } from "../../../core/events/excerpt.js";
import { shellLine } from "../../../core/facts/call-facts.js";
import type { Check } from "../../../core/facts/checks/checks.js";
import { retrievalScore } from "../../../core/facts/text/text-facts.js";
import { formatElapsed } from "../quantities.js";
import { badge, code, type Inline, joined, muted, type Span, type TimelineRow } from "./document.js";
import type { ReportedRun } from "./reported-run.js";
import { masked, safeName, type TraceText } from "./trace-text.js";

export type Wording = Pick<TimelineRow, "actor" | "label" | "text" | "outcome" | "payloads">;

type Description = Partial<Omit<Wording, "payloads">> & { label: string; long?: Record<string, unknown> };

const CHECK_NAMES = { test: "tests", lint: "lint", typecheck: "type check" };

/** What the timeline says of an event. For a call, `answer` is its result. */
export function describeEvent(run: ReportedRun, entry: TimelineEntry, answer?: TimelineEntry): Wording {
  const { event } = entry;
  const description = isEventType(event.type) ? describeKnown(run, entry, answer) : describeUnknown(event, run.text);
  const { actor = "other", label, text = [], outcome = [], long = {} } = description;
  const late = entry.late && badge("after the end", "neutral");
  return { actor, label, text: joined([late, text]), outcome, payloads: run.text.payloads(long) };
}

export function guardrailBadge({ allowed }: EventOf<"guardrail">): Span {
  return allowed ? badge("allowed", "good") : badge("refused", "high");
}

function describeKnown(run: ReportedRun, entry: TimelineEntry, answer: TimelineEntry | undefined): Description {
  const { text } = run;
  const event = entry.event as KnownEvent;
  const withText = (label: string, value: unknown): Description => ({
    label,
    text: text.prose(value),
    long: { Text: value },
  });
  switch (event.type) {
    case "run_start": {
      const trigger = event.trigger !== undefined && [muted("trigger "), ...text.data(event.trigger)];
      const description = event.input === undefined ? { label: "Start" } : withText("Request", event.input);
      return { ...description, actor: event.input === undefined ? "other" : "person", outcome: joined([trigger]) };
    }
    case "user_message":
      return { ...withText("Person", event.text), actor: "person" };
    case "model_response":
      return describeResponse(event, text);
    case "tool_call":
      return describeCall(event, answer, run);
    case "tool_result": {
      const tool = entry.result ? [code(safeName(entry.result.tool))] : [muted("of no recorded call")];
      return {
        actor: "tool",
        label: "Result",
        text: tool,
        outcome: resultOf(entry, text),
        long: { Output: event.output },
      };
    }
    case "decision": {
      const long = { Action: event.action, Reasoning: event.reasoning, Input: event.input };
      return {
        ...withText("Decision", event.action),
        actor: "model",
        outcome: aside(text.prose(event.reasoning)),
        long,
      };
    }
    case "guardrail":
      return {
        ...withText("Guardrail", event.action),
        outcome: joined([guardrailBadge(event), text.prose(event.reason)]),
      };
    case "approval_request":
      return { ...withText("Approval", event.action), outcome: [muted("asked of a person")] };
    case "retrieval": {
      const score = retrievalScore(event);
      const outcome = joined([score !== undefined && badge(`score ${score}`, "neutral"), text.data(event.content)]);
      return { ...withText("Retrieval", event.source), outcome, long: { Content: event.content } };
    }
    case "prompt":
      return withText("Prompt", event.text);
    case "handoff": {
      const to = ["to ", code(safeName(event.to))];
      return { label: "Handoff", text: to, outcome: text.data(event.context), long: { Context: event.context } };
    }
    case "compaction":
      return { label: "Compaction", text: [muted("The context was summarised.")] };
    case "gap":
      return { label: "Gap", text: ["Events were lost here, so the run is incomplete."] };
    case "check": {
      const check = { ...event, passed: event.exitCode === 0 && !event.failures };
      return { actor: "tool", label: "Check", text: joined([checkBadge(check), text.data(event.command)]) };
    }
    case "job_end": {
      const exit = event.exitCode !== undefined && muted(`with exit code ${event.exitCode}`);
      const job = joined([code(safeName(event.job)), exit]);
      return {
        actor: "tool",
        label: "Job ended",
        text: job,
        outcome: text.data(event.output),
        long: { Output: event.output },
      };
    }
    case "memory": {
      const size = event.entries !== undefined && `of ${counted(event.entries, "entry", "entries")}`;
      const stale = event.stale !== undefined && `(${event.stale} stale)`;
      const contradiction = event.contradiction && badge("contradiction", "medium");
      return { label: "Memory", text: joined([event.op, text.data(event.key), size, stale, contradiction]) };
    }
    case "error":
      return { label: "Error", text: text.data(event.message), long: { Message: event.message } };
    case "feedback":
      return { label: "Feedback", text: joined([text.data(event.score), text.prose(event.comment)]) };
    case "heartbeat":
      return { label: "Heartbeat" };
    case "run_end": {
      const status = entry.late ? badge(event.status ?? "ok", "neutral") : run.status;
      const before = run.record.timeline.findLast(({ step }) => step === entry.step - 1)?.event;
      const isEcho = Boolean(event.reply) && before?.type === "model_response" && before.text === event.reply;
      const reply = isEcho ? undefined : event.reply;
      const retry = event.willRetry && badge("will retry", "neutral");
      const ending = joined([status, retry, isEcho && muted("with the text above as its reply")]);
      const outcome = joined([text.prose(reply), text.data(event.error)]);
      return { label: "End", text: ending, outcome, long: { Reply: reply, Error: event.error } };
    }
  }
}

function describeUnknown(event: AnyEvent, text: TraceText): Description {
  const own = Object.entries(event).filter(([name]) => name !== "type" && !Object.hasOwn(ENVELOPE_FIELDS, name));
  const fields = own.length === 0 ? undefined : Object.fromEntries(own);
  return { label: "Custom", text: joined([code(safeName(event.type)), text.data(fields)]), long: { Fields: fields } };
}

function describeResponse(event: EventOf<"model_response">, text: TraceText): Description {
  const spoken = event.text?.trim() ? text.prose(event.text) : undefined;
  const thought = event.reasoning?.trim() ? aside(["Reasoning: ", ...text.prose(event.reasoning)]) : [];
  const finish = event.finishReason === undefined ? "" : `; finish reason ${safeName(event.finishReason)}`;
  return {
    actor: "model",
    label: "Model",
    text: spoken ?? (thought.length > 0 ? thought : [muted(`no text${finish}`)]),
    outcome: spoken ? thought : [],
    long: { Text: event.text, Reasoning: event.reasoning },
  };
}

function describeCall(event: EventOf<"tool_call">, answer: TimelineEntry | undefined, run: ReportedRun): Description {
  const { text, record } = run;
  const args = event.args === undefined ? undefined : masked(event.args);
  const elapsed = (answer?.event.time ?? 0) - (event.time ?? Number.POSITIVE_INFINITY);
  // Where events were left out, the result may be among them.
  const missing = record.omittedEvents === 0 ? [muted("no result recorded")] : [];
  return {
    actor: "tool",
    label: "Tool call",
    text: joined([
      code(safeName(event.tool)),
      text.data(shellLine(event.tool, args) ?? args),
      elapsed >= 1000 && muted(`(${formatElapsed(elapsed)})`),
    ]),
    outcome: answer ? resultOf(answer, text) : missing,
    long: { Arguments: args, Output: answer?.event.output },
  };
}

function resultOf({ event, result }: TimelineEntry, text: TraceText): Inline {
  const exit = typeof event.exitCode === "number" && event.exitCode !== 0 ? `, exit ${event.exitCode}` : "";
  const spans = joined([
    result?.blocked && badge("not run", "medium"),
    result?.failed && badge(`failed${exit}`, "high"),
    result?.check && checkBadge(result.check),
    text.data(text.isAbridged(event.output) ? (result?.error ?? event.output) : event.output),
  ]);
  return spans.length > 0 ? spans : [muted("output not recorded")];
}

function checkBadge({ kind, passed, failures }: Omit<Check, "key">): Span {
  if (passed) return badge(`${CHECK_NAMES[kind]} green`, "good");
  return badge(`${CHECK_NAMES[kind]} red${failures ? `, ${counted(failures, "failure")}` : ""}`, "high");
}

function aside(spans: Inline): Inline {
  return spans.map((span) => (typeof span === "string" ? muted(span) : span));
}
