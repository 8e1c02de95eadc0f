import type { Json } from "../../../core/events/json.js";
import { asObject, at } from "../fields.js";
import type { Place } from "../format.js";
import type { Meaning, ModelMeaning } from "../otlp/activity.js";
import { numberAt } from "../otlp/attributes.js";
import { samplingSettings } from "../otlp/conventions/gen-ai.js";
import { activityOf } from "../otlp/interpret.js";
import { guardrailOf, promptIn, replyIn, retrievalOf, toolOutput } from "../otlp/payloads.js";
import type { Span } from "../otlp/span.js";
import { describeUnread, findToolUse } from "../unread-tools.js";
import { recordedExchange, withPlainMessages } from "./recorded-messages.js";
import type { SpanSink } from "./span-export.js";

const NO_CONTENT = "the export lacks inputs and outputs, so the model's calls cannot be seen; export those too";

/** A step of a trace as Langfuse and LangSmith keep it: a kind, an input and an output, in place of attributes. */
export interface RecordedStep extends Pick<Span, "traceId" | "spanId" | "parentId" | "name" | "start" | "end"> {
  kind: "agent" | "chain" | "model" | "tool" | "retrieval" | "guardrail" | "other";
  input?: Json;
  output?: Json;
  error?: string;
  /** The step was still under way when it was exported. */
  isUnfinished: boolean;
  /** The export has no fields for the input and the output. */
  lacksContent?: boolean;
  session?: string;
  user?: string;
  /** For a model call, its sampling parameters. */
  parameters?: Json;
  usage: Pick<
    ModelMeaning,
    "model" | "inputTokens" | "cacheReadTokens" | "cacheWriteTokens" | "outputTokens" | "costUsd"
  >;
}

export function addStep(step: RecordedStep, sink: SpanSink, place: Place): void {
  const { traceId, spanId, parentId, name, start, end, error, session = null, user = null } = step;
  const meaning = meaningOf(step);
  const span: Span = {
    ...{ traceId, spanId, parentId, name, start, end },
    status: error === undefined ? "unset" : "error",
    statusMessage: error,
    attributes: {
      "session.id": session,
      "user.id": user,
      "input.value": step.input ?? null,
      "output.value": step.output ?? null,
    },
    // An error opens with its type, which tells an interruption from a failure.
    events:
      error === undefined
        ? []
        : [{ name: "exception", attributes: { "exception.type": /^[\w.]*/.exec(error)?.[0] ?? "" } }],
  };
  const activity = activityOf(span, meaning);
  if (step.isUnfinished) activity.outcome = "cancelled";
  const isRead = meaning.kind === "tool" || (meaning.kind === "model" && meaning.calls !== undefined);
  const shown = isRead || (parentId !== undefined && meaning.kind !== "model") ? undefined : findToolUse(step.output);
  let message = shown && describeUnread(shown) + (meaning.kind === "model" ? "" : "; export all steps of the trace");
  if (meaning.kind === "model" && step.lacksContent) message = NO_CONTENT;
  const unread =
    message === undefined
      ? undefined
      : { message, unless: meaning.kind === "model" ? ("tool" as const) : ("model" as const) };
  sink.interpreted({ traceId, key: spanId, activity, span }, place, unread);
}

export function promptAndReply(input: Json | undefined, output: Json | undefined): { input?: string; reply?: string } {
  return { input: promptIn(withPlainMessages(input)), reply: replyIn(withPlainMessages(output)) };
}

function meaningOf({ kind, name, input, output, usage, parameters }: RecordedStep): Meaning {
  switch (kind) {
    case "agent":
      return { kind, name, ...promptAndReply(input, output) };
    case "chain":
      return { kind, ...promptAndReply(input, output) };
    case "model": {
      const settings = asObject(parameters) ?? {};
      const maxTokens = numberAt(settings, "max_completion_tokens", "max_output_tokens", "max_tokens");
      return {
        kind,
        ...recordedExchange(input, output),
        ...usage,
        maxTokens,
        settings: samplingSettings(settings, ""),
      };
    }
    case "tool":
      return { kind, ...toolOutput(output), tool: name, args: argumentsIn(input) };
    case "retrieval":
      return retrievalOf(name, input, at(output, "documents") ?? output);
    case "guardrail":
      return guardrailOf(name, { "output.value": output ?? null });
    default:
      return { kind };
  }
}

/** A tool may be given the model's whole call, whose id would make each call new. */
function argumentsIn(input: Json | undefined): Json | undefined {
  return at(input, "type") === "tool_call" ? at(input, "args") : input;
}
