import type { Json } from "../../core/events/json.js";
import { asObject, asString, at } from "../../traces/readers/fields.js";
import type { Run, ToolCall } from "../monitor/run.js";

/** A tool call that has reached the server. */
export interface OpenCall {
  tool: string;
  call: ToolCall;
  run: Run;
}

/** The guard's message, and the path within a JSON-RPC message of the tool result that it is added to. */
export interface Nudge {
  text: string;
  path: string[];
}

/** Records a tool's result or a JSON-RPC error. Gives the guard's message, if there is one. */
export function finishCall({ call }: OpenCall, { result, error }: { result?: Json; error?: Json }): string | undefined {
  if (error !== undefined) return call.result(asString(at(error, "message")) ?? error, { ok: false }).message;
  // The metadata may name the task, which would make equal results differ.
  const { _meta, resultType, ...output } = asObject(result) ?? {};
  return call.result(output).message;
}

/** Ends a call whose result nobody will see, without counting it as a failure of the tool. */
export function dropCall({ call }: OpenCall): void {
  call.result(undefined, { blocked: true });
}
