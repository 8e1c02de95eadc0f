import type { AnyEvent } from "../../core/events/event.js";
import type { VerdictAction } from "../../core/events/finding.js";
import { stopIn } from "../readers/coding-agents/hook-messages.js";

/** The verdict that a refused call's result or a stopped run's end quotes. A client's own transcript has no other record of it. */
export function quotedVerdict({ type, blocked, status, output, error }: AnyEvent): VerdictAction | undefined {
  const isRefusal = type === "tool_result" ? blocked === true : type === "run_end" && status === "stopped";
  if (!isRefusal) return undefined;
  const message = String(output ?? error);
  if (stopIn(message)) return "stop";
  return message.includes("Telltale blocked this call") ? "block" : undefined;
}
