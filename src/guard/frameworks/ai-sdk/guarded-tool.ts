import { GuardError } from "../../monitor/guard-error.js";
import type { ToolCall } from "../../monitor/run.js";
import type { Tool, ToolContext } from "./shapes.js";

/**
 * A refusal is thrown, so that the SDK gives the model its text without applying the output schema or `toModelOutput`.
 */
export function guardedTool(tool: Tool, begin: (input: unknown, context: ToolContext) => ToolCall | undefined): Tool {
  const { execute } = tool;
  if (execute === undefined) return tool;
  const guarded: Tool["execute"] = (input, context) => {
    const call = begin(input, context);
    if (call === undefined) return execute.call(tool, input, context);
    if (call.verdict.action !== "allow") throw new GuardError(call.verdict);
    try {
      const output = execute.call(tool, input, context);
      return isAsyncIterable(output) ? recordLast(output, call) : recordSettled(output, call);
    } catch (error) {
      call.fail(error);
      throw error;
    }
  };
  return Object.assign(Object.create(Object.getPrototypeOf(tool)), { ...tool, execute: guarded });
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof (value as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator] === "function";
}

async function recordSettled(pending: unknown, call: ToolCall): Promise<unknown> {
  try {
    const output = await pending;
    call.result(output ?? null);
    return output;
  } catch (error) {
    call.fail(error);
    throw error;
  }
}

/** Records only the last value of a streaming tool, since that is all that the model sees. */
async function* recordLast(outputs: AsyncIterable<unknown>, call: ToolCall): AsyncIterable<unknown> {
  let last: unknown;
  try {
    for await (last of outputs) yield last;
  } catch (error) {
    call.fail(error);
    throw error;
  }
  call.result(last ?? null);
}
