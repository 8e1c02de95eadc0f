import type { JsonObject } from "../../core/events/json.js";
import { remember } from "../../core/facts/bounded.js";
import { asString, at } from "../../traces/readers/fields.js";

const MAX_TASKS = 1000;

/** Answers refused calls in the server's place. */
export class Refusals {
  private readonly tasks = new Map<string, { task: JsonObject; result: JsonObject }>();

  /** A refusal is a tool error and not a protocol error, since only a tool error is sure to reach the model. */
  refuse(params: JsonObject, reason: string): JsonObject {
    const result = { resultType: "complete", content: [{ type: "text", text: reason }], isError: true };
    if (params.task === undefined) return { result };
    // A client that asks for a task takes nothing else. It is "completed", as the SDK fetches no failed task's result.
    const taskId = `telltale-${crypto.randomUUID()}`;
    const now = new Date().toISOString();
    const task = { taskId, status: "completed", statusMessage: reason, createdAt: now, lastUpdatedAt: now, ttl: null };
    const _meta = { "io.modelcontextprotocol/related-task": { taskId } };
    remember(this.tasks, taskId, { task, result: { ...result, _meta } }, MAX_TASKS);
    return { result: { task } };
  }

  /** The answer to a request about a refusal's task, which the server has never heard of. */
  answer({ method, params }: JsonObject): JsonObject | undefined {
    const refusal = this.tasks.get(asString(at(params, "taskId")) ?? "");
    if (refusal === undefined) return undefined;
    if (method === "tasks/get") return { result: refusal.task };
    if (method === "tasks/result") return { result: refusal.result };
    return method === "tasks/cancel" ? { error: { code: -32602, message: "The task is over already." } } : undefined;
  }
}
