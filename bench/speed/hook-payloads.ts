import { type EventOf, isEvent } from "../../src/core/events/event.js";
import type { Session } from "../sessions.js";

export type Payload = Record<string, unknown>;

/** What Claude Code sends to its hooks around one call. */
export interface HookCall {
  before: Payload;
  after: Payload;
}

/** Every call of the sessions that ran and has a result, in order. */
export function hookCallsOf(sessions: readonly Session[]): HookCall[] {
  return sessions.flatMap((session) => {
    const results = new Map(
      session.flatMap((event) => (isEvent(event, "tool_result") ? [[event.call, event] as const] : [])),
    );
    return session.flatMap((event) => {
      if (!isEvent(event, "tool_call")) return [];
      const result = results.get(event.call);
      return result === undefined || result.blocked ? [] : [hookCall(event, result)];
    });
  });
}

export function hookCall(
  { tool, args = {}, call }: Pick<EventOf<"tool_call">, "tool" | "args" | "call">,
  { output = "", ok, exitCode = 0 }: Pick<EventOf<"tool_result">, "output" | "ok" | "exitCode">,
): HookCall {
  const use = { tool_name: tool, tool_input: args, tool_use_id: call };
  const response = tool === "Bash" ? { stdout: output, stderr: "" } : output;
  const error = tool === "Bash" && exitCode !== 0 ? `Exit code ${exitCode}\n${output}` : output;
  return {
    before: { hook_event_name: "PreToolUse", ...use },
    after:
      ok === false || exitCode !== 0
        ? { hook_event_name: "PostToolUseFailure", ...use, error }
        : { hook_event_name: "PostToolUse", ...use, tool_response: response },
  };
}

/** `count` items, spread evenly over all of them. */
export function sample<Item>(items: readonly Item[], count: number): Item[] {
  return Array.from({ length: count }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / count)] as Item);
}
