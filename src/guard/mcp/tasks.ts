import type { Json, JsonObject } from "../../core/events/json.js";
import { remember } from "../../core/facts/bounded.js";
import { asObject, asString, at } from "../../traces/readers/fields.js";
import { dropCall, finishCall, type Nudge, type OpenCall } from "./open-call.js";

interface Task {
  /** Absent once the call has its result. */
  opened: OpenCall | undefined;
  /** As the server last described it. */
  state: JsonObject;
  heartbeatAt: number;
  /** A client may fetch the result twice, and must get the same. */
  nudge?: string;
}

const MAX_TASKS = 1000;
const HEARTBEAT_MS = 10_000;
/** The code with which a server says that it has no such task, or has it no more. */
const INVALID_PARAMS = -32602;
/** Of protocol 2025-11-25, and of the extension to later ones. */
const STATUS_NOTIFICATIONS: Json[] = ["notifications/tasks/status", "notifications/tasks"];

/**
 * Follows the calls that a server answers with a task. In protocol 2025-11-25 the result comes by `tasks/result`;
 * in later ones it is part of the task's state. Asking about a task is never a call.
 */
export class Tasks {
  private readonly tasks = new Map<string, Task>();
  /** By request id: the client's requests about a task that wait for their answers. */
  private readonly requests = new Map<string, { task: Task; isForResult: boolean }>();

  /** `onEnd` is called whenever a task's call is over. */
  constructor(private readonly onEnd: () => void) {}

  get isRunning(): boolean {
    return this.running().length > 0;
  }

  /** Whether the client waits for an answer about a running task, which for `tasks/result` comes only at its end. */
  get isAwaited(): boolean {
    return [...this.requests.values()].some(({ task }) => task.opened);
  }

  /** The longest pause between polls that the server has asked for. */
  get pollSeconds(): number {
    const intervals = this.running().map(({ state }) => Number(state.pollIntervalMs ?? state.pollInterval) || 0);
    return Math.max(0, ...intervals) / 1000;
  }

  /** Whether the answer to a call is a task, which is followed from now on. */
  track(opened: OpenCall, result: JsonObject | undefined): boolean {
    const state = result?.resultType === "task" ? result : asObject(result?.task);
    const id = asString(state?.taskId);
    if (state === undefined || id === undefined) return false;
    this.update(remember(this.tasks, id, { opened, state: {}, heartbeatAt: Date.now() }, MAX_TASKS), state);
    return true;
  }

  /** Whether the client's message is about a task whose call is open. */
  readClientRequest({ id, method, params }: JsonObject): boolean {
    const task = this.tasks.get(asString(at(params, "taskId")) ?? "");
    if (task === undefined || id === undefined) return false;
    const wasOpen = task.opened !== undefined;
    // The call ends at once, since a waiting `tasks/result` may get an error before the server confirms.
    if (method === "tasks/cancel") this.giveUp(task);
    if (method === "tasks/get" || method === "tasks/result") {
      remember(this.requests, JSON.stringify(id), { task, isForResult: method === "tasks/result" }, MAX_TASKS);
    }
    return wasOpen;
  }

  /** Forgets a request that the client no longer waits for. Its task goes on. */
  forget(requestId: Json | undefined): boolean {
    return this.requests.delete(JSON.stringify(requestId ?? null));
  }

  /** Gives undefined unless the server's message is about a task. */
  readServerMessage(message: JsonObject): { nudge?: Nudge } | undefined {
    const { id, method, params, result, error } = message;
    if (method !== undefined) {
      const task = STATUS_NOTIFICATIONS.includes(method) && this.tasks.get(asString(at(params, "taskId")) ?? "");
      if (!task) return undefined;
      this.update(task, asObject(params) ?? {});
      return nudgeAt(task, ["params", "result"]);
    }
    const request = this.requests.get(JSON.stringify(id ?? null));
    if (request === undefined) return undefined;
    this.forget(id);
    const { task, isForResult } = request;
    if (isForResult || at(error, "code") === INVALID_PARAMS) this.finish(task, message);
    else if (error === undefined) this.update(task, asObject(result) ?? {});
    return nudgeAt(task, isForResult ? ["result"] : ["result", "result"]);
  }

  /** Records the failures that the client has taken without fetching their results, as it moves on to another call. */
  settleFailures(): void {
    for (const task of this.running()) if (task.state.status === "failed") this.giveUp(task);
  }

  /** The run is over. `error` says why, if the server failed. */
  end(error?: string): void {
    for (const task of this.running()) {
      if (error === undefined) this.giveUp(task);
      else this.finish(task, { error });
    }
  }

  private update(task: Task, state: JsonObject): void {
    const { opened } = task;
    if (opened === undefined) return;
    const { result, error, inputRequests, _meta, ...brief } = state;
    const hasChanged = brief.status !== task.state.status;
    task.state = brief;
    if (brief.status === "completed" && result !== undefined) this.finish(task, { result });
    else if (brief.status === "failed" && error !== undefined) this.finish(task, { error });
    else if (brief.status === "cancelled") this.giveUp(task);
    else if (brief.status === "input_required" && hasChanged) {
      opened.run.approvalRequest(opened.tool, { call: opened.call.id });
    } else if (Date.now() - task.heartbeatAt >= HEARTBEAT_MS) {
      // A task that the server still reports on has not stalled.
      opened.run.heartbeat();
      task.heartbeatAt = Date.now();
    }
  }

  private giveUp(task: Task): void {
    const { status, statusMessage = "The task failed." } = task.state;
    this.finish(task, status === "failed" ? { error: statusMessage } : undefined);
  }

  private finish(task: Task, answer: { result?: Json; error?: Json } | undefined): void {
    if (task.opened === undefined) return;
    if (answer) task.nudge = finishCall(task.opened, answer);
    else dropCall(task.opened);
    task.opened = undefined;
    this.onEnd();
  }

  private running(): Task[] {
    return [...this.tasks.values()].filter(({ opened }) => opened);
  }
}

function nudgeAt({ nudge }: Task, path: string[]): { nudge?: Nudge } {
  return nudge ? { nudge: { text: nudge, path } } : {};
}
