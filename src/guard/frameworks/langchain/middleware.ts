import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { isObject } from "../../../core/events/json.js";
import { contentText } from "../content-text.js";
import type { GraphWatcher } from "./graph-watcher.js";
import { isControlFlow, recordOutput } from "./messages.js";

interface Request {
  runtime: { configurable?: { checkpoint_ns?: string }; signal?: AbortSignal };
}

type Wrapper<Given> = (
  request: Request & Given,
  next: (request: Request & Given) => Promise<unknown>,
) => Promise<unknown>;

export interface Middleware {
  name: string;
  wrapModelCall?: Wrapper<{ messages: BaseMessage[] }>;
  wrapToolCall?: Wrapper<{ toolCall: { id?: string; name: string; args: unknown } }>;
}

/** Uses only wrappers, because a hook such as `beforeModel` is a node and would use up the agent's recursion limit. */
export function guardMiddleware(watcher: GraphWatcher, others: readonly Middleware[]): Middleware {
  // Once any middleware wraps tool calls, LangChain stops passing their errors to the model. So if ours is the only
  // such middleware, it passes them on itself.
  const answersErrors = !others.some(({ wrapToolCall }) => wrapToolCall);
  return {
    name: "Telltale",

    async wrapModelCall(request, next) {
      const attached = watcher.runAt(request.runtime.configurable?.checkpoint_ns);
      if (attached?.stopMessage !== undefined) return new AIMessage(attached.stopMessage);
      const nudge = attached?.run.takeNudge();
      const messages = nudge ? [...request.messages, new HumanMessage(nudge)] : request.messages;
      const response = await next(nudge ? { ...request, messages } : request);
      if (!AIMessage.isInstance(response) || response.tool_calls?.length) return response;
      const objection = watcher.attachment.safely(() => attached?.objectionTo(contentText(response.content)));
      if (objection === undefined) return response;
      // The guard's own request must not fail a call that had its answer.
      return next({ ...request, messages: [...messages, response, new HumanMessage(objection)] }).catch((error) => {
        if (isControlFlow(error) || request.runtime.signal?.aborted) throw error;
        return response;
      });
    },

    async wrapToolCall(request, next) {
      const { toolCall, runtime } = request;
      const { id, name, args } = toolCall;
      const failure = (content = ""): ToolMessage =>
        new ToolMessage({ content, name, tool_call_id: id ?? "", status: "error" });
      const call = watcher.runAt(runtime.configurable?.checkpoint_ns)?.call(name, args, id);
      if (call && call.verdict.action !== "allow") return failure(call.verdict.message);
      try {
        const output = await next(request);
        if (call) watcher.attachment.safely(() => recordOutput(call, output));
        return output;
      } catch (error) {
        if (isControlFlow(error) || runtime.signal?.aborted) throw error;
        // LangChain answers invalid arguments itself. The inner error is recorded, since the outer one quotes a stack.
        const invalid = isObject(error) ? error.toolError : undefined;
        call?.fail(invalid ?? error);
        if (!answersErrors || invalid) throw error;
        return failure(`${error}\n Please fix your mistakes.`);
      }
    },
  };
}
