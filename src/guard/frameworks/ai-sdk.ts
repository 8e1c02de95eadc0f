import { isObject } from "../../core/events/json.js";
import type { AdapterOptions } from "../monitor/monitor-for.js";
import { GuardedCalls } from "./ai-sdk/guarded-calls.js";
import type { CallOptions } from "./ai-sdk/shapes.js";
import { Attachment } from "./attachment.js";

type Generate = (options: CallOptions) => unknown;

/**
 * Guards `generateText` or `streamText` of AI SDK 6 or 7, or their options, or those of a `ToolLoopAgent`. Each call
 * is a run of its own. When the guard stops one, it resolves with the reason as its text.
 *
 * @example
 * ```ts
 * await generateText(guard({ model, tools, prompt, stopWhen: stepCountIs(20) }));
 * await guard(generateText)({ model, tools, prompt, stopWhen: stepCountIs(20) });
 * ```
 */
export function guard<Target extends object>(target: Target, adapterOptions?: AdapterOptions): Target {
  if (typeof target !== "function" && (!isObject(target) || "generate" in target)) {
    throw new TypeError("guard takes generateText, streamText or options, as in new ToolLoopAgent(guard({ model })).");
  }
  const attachment = new Attachment(adapterOptions);
  if (typeof target === "function") return guardedFunction(target as Generate, attachment) as Target;
  return new GuardedCalls(target, attachment).options() as Target;
}

/** Wrapping the function, not only its options, also catches the errors that the SDK itself throws. */
function guardedFunction(generate: Generate, attachment: Attachment): Generate {
  return (given) => {
    const calls = new GuardedCalls(given, attachment);
    const fail = (error: unknown): void => calls.latest?.current.fail(error);
    const onError: CallOptions["onError"] = (event) => {
      if (calls.latest?.isPreparing) fail(event.error);
      // Logging is what `streamText` does by default.
      return given.onError ? given.onError(event) : console.error(event.error);
    };
    const result = generate({ ...calls.options(), onError });
    if (!(result instanceof Promise)) return result;
    return result.catch((error: unknown) => {
      fail(error);
      throw error;
    });
  };
}
