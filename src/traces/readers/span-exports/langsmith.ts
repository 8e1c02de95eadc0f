import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { keyword } from "../chat-message.js";
import { asArray, asId, asObject, asString, at } from "../fields.js";
import type { Place } from "../format.js";
import { langChainCacheTokens } from "../model-output.js";
import { nameAt } from "../otlp/attributes.js";
import { cellValue } from "./python-literal.js";
import { addStep, type RecordedStep } from "./recorded-step.js";
import { type ExportReader, type SpanSink, spanExport, spanTimes } from "./span-export.js";

const KINDS = new Map<string | undefined, RecordedStep["kind"]>([
  ["llm", "model"],
  ["tool", "tool"],
  ["chain", "chain"],
  ["retriever", "retrieval"],
]);

/** LangSmith's runs, one by one or nested, as its SDKs, its API and its command line give them. */
export const langsmith = spanExport({
  id: "langsmith",
  title: "LangSmith export",
  columns: [["runtype", "starttime"]],
  lists: ["child_runs", "runs"],
  isRow: isRun,
  reader,
});

function isRun(row: JsonObject): boolean {
  return typeof row.run_type === "string" && (row.id ?? row.run_id) !== undefined;
}

function reader(): ExportReader {
  /** The name of a trace's root is the agent's. */
  const names = new Map<string, string>();
  return {
    read(row, sink, place) {
      const step = isRun(row) ? readRun(row, sink, place) : undefined;
      if (step && step.parentId === undefined) names.set(step.traceId, step.name);
      if (step) addStep(step, sink, place);
      return isRun(row);
    },
    complete(traceId, spans) {
      for (const { activity } of spans) activity.service = names.get(traceId);
      return spans;
    },
  };
}

function readRun(row: JsonObject, sink: SpanSink, place: Place): RecordedStep | undefined {
  const [spanId, parentId] = [asId(row.id ?? row.run_id), asId(row.parent_run_id)];
  const traceId = asId(row.trace_id) ?? (parentId === undefined ? spanId : undefined);
  if (traceId === undefined || spanId === undefined) sink.problem('a run needs an "id" and a "trace_id"', place);
  const times = spanTimes(row.start_time, row.end_time, sink, place);
  if (traceId === undefined || spanId === undefined || times === undefined) return undefined;
  const kind = KINDS.get(keyword(row.run_type)) ?? "other";
  const extra = cellValue(row.extra);
  const metadata = asObject(at(extra, "metadata") ?? cellValue(row.custom_metadata ?? row.metadata)) ?? {};
  const [inputs, outputs] = [cellValue(row.inputs), cellValue(row.outputs)];
  if (typeof inputs === "string" || typeof outputs === "string") {
    sink.problem('a run\'s "inputs" and "outputs" must be JSON objects; export the runs as JSONL', place);
    return undefined;
  }
  const error =
    asString(row.error)?.split(/\s*Traceback \(most recent call last\)|\n+ +at /, 1)[0] ||
    (row.error ? "error" : undefined);
  const usage = row.token_usage ?? usageIn(outputs) ?? metadata.usage_metadata;
  const cache =
    cellValue(row.prompt_token_details) ?? at(usage, "input_token_details") ?? at(usage, "prompt_tokens_details");
  return {
    ...{ traceId, spanId, parentId, name: asId(row.name) ?? "unnamed", ...times, kind, error },
    input: recorded(inputs, kind === "tool" ? "input" : undefined),
    output: recorded(outputs, "output"),
    isUnfinished: !row.end_time && !row.outputs && error === undefined,
    lacksContent: !("inputs" in row || "outputs" in row),
    // A run's own `session_id` is its project.
    session: nameAt(metadata, "thread_id", "session_id", "conversation_id"),
    user: nameAt(metadata, "user_id"),
    parameters: at(extra, "invocation_params"),
    usage: {
      model: nameAt(metadata, "ls_model_name") ?? asId(at(extra, "invocation_params", "model") ?? at(inputs, "model")),
      inputTokens: readNumber(row.prompt_tokens) || readNumber(at(usage, "input_tokens") ?? at(usage, "prompt_tokens")),
      ...langChainCacheTokens(asObject(cache)),
      outputTokens:
        readNumber(row.completion_tokens) || readNumber(at(usage, "output_tokens") ?? at(usage, "completion_tokens")),
      costUsd: readNumber(row.total_cost ?? at(row.costs, "total_cost")) || undefined,
    },
  };
}

/** LangSmith wraps a value that is no object in one with a single key, and leaves an empty object for a hidden value. */
function recorded(value: Json | undefined, wrapper: string | undefined): Json | undefined {
  const keys = Object.keys(asObject(value) ?? {});
  if (value === null || (asObject(value) && keys.length === 0)) return undefined;
  return wrapper !== undefined && keys.length === 1 && keys[0] === wrapper ? cellValue(at(value, wrapper)) : value;
}

function usageIn(outputs: Json | undefined): Json | undefined {
  const message = at(asArray(at(outputs, "generations")).flat()[0], "message");
  return at(at(message, "kwargs") ?? message ?? outputs, "usage_metadata") ?? at(outputs, "usage");
}
