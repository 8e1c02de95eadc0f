import { type AnyEvent, type EventOf, isEvent } from "../../src/core/events/event.js";
import { toText } from "../../src/core/events/to-json.js";
import { groupBy } from "../../src/traces/backtest/families.js";
import { digest } from "../../src/traces/readers/otlp/digest.js";
import type { Session } from "../sessions.js";

export type Attributes = Record<string, string | number | undefined>;

/** A span in OpenInference's conventions, which are Phoenix's own. Times are Unix milliseconds. */
export interface SentSpan {
  kind: "AGENT" | "LLM" | "TOOL";
  service: string;
  traceId: string;
  spanId: string;
  parentId?: string;
  name: string;
  start: number;
  end: number;
  failed?: boolean;
  attributes: Attributes;
}

type Step = Omit<SentSpan, "service" | "traceId" | "spanId" | "parentId">;

/** Each session is a service and each of its runs a trace, whose spans are in the order of their ends. */
export function sessionSpans(sessions: readonly Session[]): SentSpan[] {
  return sessions.flatMap((session, number) => {
    const service = `session-${number}`;
    return [...groupBy(session, (event) => event.run ?? "")].flatMap(([run, events]) => {
      const traceId = digest(`${service} ${run}`, 32);
      const rootId = digest(traceId);
      const spans = stepsOf(events)
        .sort((a, b) => a.end - b.end)
        .map((step, index) => ({ ...step, spanId: digest(`${traceId} ${index}`), parentId: rootId }));
      return [...spans, { ...agentStep(events), spanId: rootId }].map((span) => ({ ...span, service, traceId }));
    });
  });
}

function agentStep(events: readonly AnyEvent[]): Step {
  const times = events.flatMap(({ time }) => time ?? []).sort((a, b) => a - b);
  const attributes = {
    "input.value": events.find((event) => isEvent(event, "run_start"))?.input,
    "output.value": events.find((event) => isEvent(event, "run_end"))?.reply,
  };
  return { kind: "AGENT", name: "agent", start: times[0] ?? 0, end: times.at(-1) ?? 0, attributes };
}

/** A model's span holds the messages that are new since its last response, and a tool's its arguments and result. */
function stepsOf(events: readonly AnyEvent[]): Step[] {
  const steps: Step[] = [];
  const openCalls = new Map<string | undefined, EventOf<"tool_call">>();
  let newMessages: Attributes[] = [];
  let previousTime: number | undefined;
  for (const event of events) {
    const end = event.time ?? previousTime ?? 0;
    if (isEvent(event, "run_start")) newMessages.push({ role: "user", content: event.input });
    if (isEvent(event, "tool_call")) openCalls.set(event.call, event);
    if (isEvent(event, "model_response")) {
      steps.push(modelStep(event, newMessages, Math.min(previousTime ?? end, end), end));
      newMessages = [];
    }
    const call = isEvent(event, "tool_result") && openCalls.get(event.call);
    if (call) {
      const output = toText(event.output ?? "");
      const attributes = {
        "tool.name": call.tool,
        "tool.id": call.call,
        "input.value": toText(call.args ?? {}),
        "output.value": output,
      };
      const start = Math.min(call.time ?? end, end);
      steps.push({ kind: "TOOL", name: call.tool, start, end, failed: event.ok === false, attributes });
      newMessages.push({ role: "tool", tool_call_id: call.call, content: output });
    }
    previousTime = end;
  }
  return steps;
}

function modelStep(response: EventOf<"model_response">, sent: Attributes[], start: number, end: number): Step {
  const attributes: Attributes = {
    "llm.model_name": response.model,
    "llm.token_count.prompt": response.inputTokens,
    "llm.token_count.completion": response.outputTokens,
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": response.text,
  };
  for (const [index, message] of sent.entries()) {
    for (const [field, value] of Object.entries(message)) {
      attributes[`llm.input_messages.${index}.message.${field}`] = value;
    }
  }
  return { kind: "LLM", name: "chat", start, end, attributes };
}
