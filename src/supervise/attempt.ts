import { formatDuration } from "../core/events/duration.js";
import { messageOf } from "../core/events/printable.js";
import { toText } from "../core/events/to-json.js";
import { GuardError } from "../guard/monitor/guard-error.js";
import type { Handler } from "./definition/definition.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import { after } from "./timing.js";
import type { RunGuard } from "./work/run-guard.js";

/**
 * How an attempt ended.
 *
 * `retry`: it failed, and attempts are left. `interrupted`: the process was paused or stopped meanwhile. `refused`: the
 * guard stopped the run before any work, for example because the day's budget is spent.
 */
export type Ending =
  { kind: "ok"; reply?: string } | { kind: "failed" | "retry" | "stopped" | "interrupted" | "refused"; error: string };

interface Attempt {
  guard: RunGuard;
  handler: Handler;
  queued: QueuedTrigger;
  mayRetry: boolean;
  /** In seconds. */
  timeout?: number;
  /** Aborts when the process stops waiting for the run. */
  cancel: AbortSignal;
}

const STATUS_OF = {
  ok: "ok",
  failed: "error",
  retry: "error",
  stopped: "stopped",
  refused: "stopped",
  interrupted: "cancelled",
} as const;

/** Runs a trigger once. The attempt ends on time even if the handler ignores its abort signal. */
export async function attempt({ guard, handler, queued, mayRetry, timeout, cancel }: Attempt): Promise<Ending> {
  const { trigger } = queued;
  const controller = new AbortController();
  let hasBegun = false;
  let end: (ending: Ending) => void = () => {};
  const ended = new Promise<Ending>((resolve) => {
    end = resolve;
  });
  const cutShort = (kind: Exclude<Ending["kind"], "ok">, reason: Error): void => {
    end({ kind, error: reason.message });
    // Deferred, because this may run inside the guard, and an abort listener may record events.
    queueMicrotask(() => controller.abort(reason));
  };
  const failure = mayRetry ? "retry" : "failed";

  const isFromUser = trigger.trigger_type === "user" && trigger.payload !== null;
  const input = isFromUser ? toText(trigger.payload) : undefined;
  const run = guard.startRun({ input, trigger: { ...trigger, attempt: queued.attempts + 1 } }, (verdict) => {
    const kind = guard.pauseReason !== undefined ? "interrupted" : hasBegun ? "stopped" : "refused";
    cutShort(kind, new GuardError(verdict));
  });
  const onCancel = (): void => cutShort("interrupted", new Error("The process was stopped."));
  cancel.addEventListener("abort", onCancel);
  const onTimeout = (seconds: number): void =>
    cutShort(
      failure,
      new DOMException(`The run took longer than ${formatDuration(seconds)} (runTimeout).`, "TimeoutError"),
    );
  const cancelTimer = timeout ? after(timeout, () => onTimeout(timeout)) : undefined;
  if (run.verdict.action !== "stop") {
    hasBegun = true;
    (async () => handler(structuredClone(trigger), run, controller.signal))().then(
      (reply) => end({ kind: "ok", reply: reply === undefined ? undefined : toText(reply ?? "") }),
      (error) => end({ kind: failure, error: messageOf(error) }),
    );
  }

  const first = await ended;
  cancelTimer?.();
  cancel.removeEventListener("abort", onCancel);
  // A subagent may have spent the budget without this run hearing of it.
  const wasStoppedUnnoticed = guard.engine.view.isStopped(run.id) && ["ok", failure].includes(first.kind);
  const ending: Ending = wasStoppedUnnoticed ? { kind: "stopped", error: "Telltale stopped this run." } : first;
  const { kind, ...fields } = ending;
  run.end({ status: STATUS_OF[kind], ...fields, willRetry: kind === "retry" || kind === "interrupted" || undefined });
  return ending;
}
