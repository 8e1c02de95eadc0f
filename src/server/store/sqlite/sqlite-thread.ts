import { Worker } from "node:worker_threads";
import { messageOf } from "../../../core/events/printable.js";
import { StoreError } from "../store.js";
import { preparing } from "./sqlite-statements.js";
import { commitDrafts, type Step, type ThreadMessage, type ThreadSetUp } from "./sqlite-thread-program.js";
import type { Turns } from "./sqlite-turns.js";

/** A bundler that keeps names wraps each function in a call of `__name`. */
const PROGRAM = `const __name = (named) => named; (${commitDrafts})(require, ${preparing})`;
const RESTART_MS = 10_000;

/** Commits drafts through a connection of its own, on another thread. It starts when it is first wanted. */
export class CommitThread {
  private running?: { worker: Worker; exit: Promise<void>; isReady: boolean };
  private startedAt = Number.NEGATIVE_INFINITY;
  /** Oldest first. */
  private readonly unanswered: { resolve(isKept: boolean): void; reject(error: Error): void }[] = [];

  /** `turns` are those of the main thread's writer, so that neither has to poll for the other's lock. */
  constructor(
    private readonly setUp: ThreadSetUp,
    private readonly turns: Turns,
    private warn?: (message: string) => void,
  ) {}

  /** False while it starts, and if it cannot. The store does without it then. */
  wake(): boolean {
    if (this.running === undefined && performance.now() - this.startedAt >= RESTART_MS) this.start();
    return this.running?.isReady === true;
  }

  /** Gives whether the draft was kept, once that is durable. */
  async commit(steps: Step[]): Promise<boolean> {
    await this.turns.take({ isShared: true });
    try {
      if (!this.running?.isReady) return false;
      // Emptied, so that the texts are not kept alive until the answer.
      this.send(steps.splice(0));
      return await new Promise((resolve, reject) => this.unanswered.push({ resolve, reject }));
    } finally {
      this.turns.release();
    }
  }

  async close(): Promise<void> {
    this.startedAt = Number.POSITIVE_INFINITY;
    this.send("close");
    await this.running?.exit;
  }

  /** Only while it has something to do does the thread keep the process alive. */
  private send(order: ThreadMessage): void {
    this.running?.worker.postMessage(order);
    this.running?.worker.ref();
  }

  private start(): void {
    this.startedAt = performance.now();
    let worker: Worker;
    try {
      worker = new Worker(PROGRAM, { eval: true, workerData: this.setUp, execArgv: [], env: {} });
    } catch (error) {
      // Node's permission model may forbid threads.
      this.warnOnce(error);
      return;
    }
    let cause: unknown;
    const exit = new Promise<void>((resolve) => worker.once("exit", () => resolve(this.noteExit(cause))));
    const running = { worker, exit, isReady: false };
    this.running = running;
    worker.on("error", (error) => (cause = error));
    worker.on("message", (answer: "ready" | boolean[]) => {
      if (answer === "ready") running.isReady = true;
      else this.noteAnswers(worker, answer);
    });
    worker.unref();
  }

  private warnOnce(cause: unknown): void {
    this.warn?.(`${this.turns.options.label} writes more slowly while it has no thread for that: ${messageOf(cause)}`);
    this.warn = undefined;
  }

  private noteAnswers(worker: Worker, answers: readonly boolean[]): void {
    for (const isKept of answers) this.unanswered.shift()?.resolve(isKept);
    if (this.unanswered.length === 0) worker.unref();
  }

  private noteExit(cause: unknown): void {
    this.running = undefined;
    if (cause !== undefined) this.warnOnce(cause);
    const doubt = "lost its thread during a commit, so either all of that transaction was kept or none of it";
    const error = new StoreError(`${this.turns.options.label} ${doubt}.`, { cause });
    for (const { reject } of this.unanswered.splice(0)) reject(error);
  }
}
