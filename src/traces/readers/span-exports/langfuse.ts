import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { asId, asObject, asString, at } from "../fields.js";
import type { Place } from "../format.js";
import { langChainCacheTokens, sumOfTokens } from "../model-output.js";
import { unlessHidden } from "../otlp/attributes.js";
import type { FoundSpan } from "../otlp/collected-traces.js";
import { cellValue } from "./python-literal.js";
import { addStep, promptAndReply, type RecordedStep } from "./recorded-step.js";
import { type ExportReader, type SpanSink, spanExport, spanTimes } from "./span-export.js";

const KINDS = new Map<string | undefined, RecordedStep["kind"]>([
  ["GENERATION", "model"],
  ["TOOL", "tool"],
  ["AGENT", "agent"],
  ["SPAN", "chain"],
  ["CHAIN", "chain"],
  ["RETRIEVER", "retrieval"],
  ["GUARDRAIL", "guardrail"],
]);

/** What Langfuse keeps of a trace apart from its observations. */
interface Trace {
  name?: string;
  session?: string;
  input?: string;
  reply?: string;
}

/** A trace's download, the exports of the observations' table and of blob storage, and what the API answers. */
export const langfuse = spanExport({
  id: "langfuse",
  title: "Langfuse export",
  columns: [
    ["traceid", "starttime", "type"],
    ["id", "timestamp", "bookmarked"],
  ],
  lists: ["observations", "data", "trace", "traces"],
  isRow: (row) => isObservation(fieldsOf(row)) || isTrace(fieldsOf(row)),
  reader,
});

/** The API writes `traceId`, and blob storage and the Python SDK `trace_id`. */
function fieldsOf(row: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key.replaceAll("_", "").toLowerCase(), value]));
}

function isObservation(row: JsonObject): boolean {
  return "id" in row && "traceid" in row && "starttime" in row && /^[A-Z]+$/.test(asString(row.type) ?? "");
}

function isTrace(row: JsonObject): boolean {
  return "id" in row && "timestamp" in row && ("bookmarked" in row || "htmlpath" in row);
}

function reader(): ExportReader {
  const traces = new Map<string | undefined, Trace>();
  let firstTrace: { sink: SpanSink; place: Place } | undefined;
  let hasObservations = false;
  return {
    read(written, sink, place) {
      const row = fieldsOf(written);
      if (isObservation(row)) {
        hasObservations = true;
        const traceId = asId(row.traceid);
        if (row.tracename && !traces.has(traceId)) traces.set(traceId, { name: asId(row.tracename) });
        readObservation(row, sink, place);
      } else if (isTrace(row)) {
        firstTrace ??= { sink, place };
        const words = promptAndReply(cellValue(row.input), cellValue(row.output));
        traces.set(asId(row.id), { name: asId(row.name), session: asId(row.sessionid), ...words });
      }
      return isObservation(row) || isTrace(row);
    },
    complete: (traceId, spans) => underTrace(traces.get(traceId) ?? {}, spans),
    end() {
      if (hasObservations) return;
      firstTrace?.sink.problem(
        "these traces lack their observations, which hold the calls; export those",
        firstTrace.place,
      );
    },
  };
}

function readObservation(row: JsonObject, sink: SpanSink, place: Place): void {
  const [traceId, spanId] = [asId(row.traceid), asId(row.id)];
  if (traceId === undefined || spanId === undefined) sink.problem("an observation needs an id and a trace's id", place);
  const times = spanTimes(row.starttime, row.endtime, sink, place);
  if (traceId === undefined || spanId === undefined || times === undefined) return;
  const name = asId(row.name) ?? "unnamed";
  const [input, output] = [row.input, row.output].map((cell) =>
    cell === "" ? undefined : unlessHidden(cellValue(cell)),
  );
  const error = row.level === "ERROR" ? asString(row.statusmessage) || "error" : undefined;
  // A LangGraph node is marked as an agent for having the word in its name, but it is one step of the graph.
  const isNode = row.type === "AGENT" && at(cellValue(row.metadata), "langgraph_node") !== undefined;
  const kind = isNode ? "chain" : (KINDS.get(asString(row.type)) ?? "other");
  const parent = asId(row.parentobservationid);
  const step = {
    ...{ traceId, spanId, name, ...times, kind, input, output, error },
    // Newer versions stand a span named `t-` and the trace's id in for the trace.
    parentId: parent === `t-${traceId}` ? undefined : parent,
    isUnfinished: !row.endtime && output === undefined && error === undefined && kind !== "other",
    lacksContent: !("input" in row || "output" in row),
    session: asId(row.sessionid),
    user: asId(row.userid),
    parameters: cellValue(row.modelparameters),
    usage: {
      model: asId(row.model ?? row.providedmodelname),
      inputTokens: tokens(row, "input") || readNumber(row.prompttokens) || undefined,
      ...langChainCacheTokens(asObject(cellValue(row.usagedetails))),
      outputTokens: tokens(row, "output") || readNumber(row.completiontokens) || undefined,
      costUsd:
        readNumber(row.totalcost ?? row.calculatedtotalcost ?? at(cellValue(row.costdetails), "total")) || undefined,
    },
  };
  addStep(step, sink, place);
}

/** Langfuse counts cached and reasoning tokens apart, under names such as `input_cache_read`. */
function tokens(row: JsonObject, side: string): number | undefined {
  const details = Object.entries(asObject(cellValue(row.usagedetails)) ?? {});
  const counts: (Json | undefined)[] = details.filter(([key]) => key.includes(side)).map(([, count]) => count);
  return sumOfTokens(...counts) ?? readNumber(at(cellValue(row.usage), side));
}

/** A trace is one run, also where its observations stand side by side with none above them. Its name is the agent's. */
function underTrace({ name, session, input, reply }: Trace, spans: FoundSpan[]): FoundSpan[] {
  const roots = spans.filter(({ activity }) => activity.parent === undefined);
  const [root] = roots;
  const kind = root?.activity.meaning.kind;
  for (const { activity } of spans) Object.assign(activity, { service: name, session: activity.session ?? session });
  if (root === undefined || (roots.length === 1 && (kind === "chain" || kind === "agent"))) return spans;
  const start = roots.reduce((least, { activity }) => Math.min(least, activity.start), root.activity.start);
  const end = spans.reduce((most, { activity }) => Math.max(most, activity.end), start);
  for (const { activity } of roots) activity.parent = "trace";
  const meaning = { kind: "chain" as const, ...(input ? { input } : {}), ...(reply ? { reply } : {}) };
  return [
    ...spans,
    { sink: root.sink, place: root.place, activity: { id: "trace", start, end, service: name, session, meaning } },
  ];
}
