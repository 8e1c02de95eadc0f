// One run as each tracing product exports it: a prompt, a call that fails, a call that works, and a reply.

const REPLY = "Order 7 is shipped.";
const question = { role: "user", content: "Where is my order?" };
const asks = (order: number) => ({
  role: "assistant",
  content: "",
  tool_calls: [
    { id: `c${order}`, type: "function", function: { name: "find_order", arguments: `{"order":${order}}` } },
  ],
});
const STEPS = [
  { kind: "chain", name: "shop", input: { messages: [question] }, output: REPLY },
  { kind: "llm", name: "model", input: [question], output: asks(8) },
  { kind: "tool", name: "find_order", input: { order: 8 }, error: "no such order" },
  { kind: "llm", name: "model", input: [question], output: asks(7) },
  { kind: "tool", name: "find_order", input: { order: 7 }, output: "It's shipped" },
  { kind: "llm", name: "model", input: [question], output: { role: "assistant", content: REPLY } },
].map((step, index) => ({
  ...step,
  id: `0${index + 1}`.repeat(8),
  parent: index === 0 ? null : "01".repeat(8),
  start: `2026-04-01T08:00:0${index}.000Z`,
  end: `2026-04-01T08:00:0${index === 0 ? 9 : index}.500Z`,
}));
const TRACE = "ab".repeat(16);
const text = (value) => (value === undefined || typeof value === "string" ? value : JSON.stringify(value));

export const langfuseObservations = STEPS.map(({ kind, id, name, parent, start, end, input, output, error }) => ({
  ...{
    id,
    name,
    traceId: TRACE,
    parentObservationId: parent,
    startTime: start,
    endTime: end,
    traceName: "shop",
    sessionId: "t1",
  },
  type: { chain: "SPAN", llm: "GENERATION", tool: "TOOL" }[kind],
  level: error ? "ERROR" : "DEFAULT",
  statusMessage: error ?? null,
  input: text(input),
  output: text(output) ?? null,
  usageDetails: kind === "llm" ? { input: 60, input_cache_read: 40, output: 5, total: 105 } : {},
}));

export const langsmithRuns = STEPS.map(({ kind, id, name, parent, start, end, input, output, error }) => ({
  ...{ id, name, trace_id: TRACE, parent_run_id: parent, start_time: start, end_time: end, run_type: kind },
  inputs: kind === "llm" ? { messages: input } : input,
  outputs:
    kind === "llm"
      ? { choices: [{ message: output }], usage: { prompt_tokens: 100, completion_tokens: 5 } }
      : { output },
  error: error ?? null,
  extra: { metadata: { thread_id: "t1" } },
}));

export const phoenixSpans = STEPS.map(({ kind, id, name, parent, start, end, input, output, error }) => ({
  ...{ name, context: { trace_id: TRACE, span_id: id }, parent_id: parent, start_time: start, end_time: end },
  span_kind: kind.toUpperCase(),
  status_code: error ? "ERROR" : "OK",
  status_message: error ?? "",
  attributes: {
    "session.id": "t1",
    "input.value": text(input),
    "output.value": text(output),
    "llm.token_count.prompt": 100,
  },
}));

export const jaegerTrace = {
  traceID: TRACE,
  processes: { p1: { serviceName: "shop" } },
  spans: phoenixSpans.map(
    ({ name, context, parent_id, start_time, end_time, span_kind, status_message, attributes }) => ({
      ...{ traceID: TRACE, spanID: context.span_id, operationName: name, processID: "p1" },
      references: parent_id ? [{ refType: "CHILD_OF", traceID: TRACE, spanID: parent_id }] : [],
      startTime: Date.parse(start_time) * 1000,
      duration: (Date.parse(end_time) - Date.parse(start_time)) * 1000,
      tags: Object.entries({
        ...attributes,
        "openinference.span.kind": span_kind,
        error: status_message !== "",
        "otel.status_description": status_message,
      }).map(([key, value]) => ({ key, value })),
    }),
  ),
};
