import type { AnyEvent, EventOf, EventType } from "./event.js";

type Blank<Type extends EventType> = { type: Type } & Record<Exclude<keyof EventOf<Type>, "type">, undefined>;

const unset = undefined;

/**
 * An event to fill in. The types that make up most of a run have all their fields from the start, whichever the sender
 * gives: V8 reads objects of one shape several times as fast.
 */
// biome-ignore format: a row for the envelope, and one for the rest
export function blankEvent(type: string): AnyEvent {
  if (type === "tool_call") {
    return {
      type: "tool_call", agent: unset, run: unset, time: unset, id: unset, session: unset,
      tool: unset, args: unset, call: unset, batch: unset, toolKind: unset, annotations: unset, facts: unset,
    } satisfies Blank<"tool_call">;
  }
  if (type === "tool_result") {
    return {
      type: "tool_result", agent: unset, run: unset, time: unset, id: unset, session: unset,
      call: unset, output: unset, ok: unset, exitCode: unset, blocked: unset, job: unset, running: unset, facts: unset,
    } satisfies Blank<"tool_result">;
  }
  if (type === "model_response") {
    return {
      type: "model_response", agent: unset, run: unset, time: unset, id: unset, session: unset,
      text: unset, reasoning: unset, model: unset, finishReason: unset, inputTokens: unset, outputTokens: unset,
      maxTokens: unset, costUsd: unset, settings: unset, facts: unset,
    } satisfies Blank<"model_response">;
  }
  return { type, agent: unset, run: unset, time: unset, id: unset, session: unset };
}
