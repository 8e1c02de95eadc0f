import { GuardError } from "./guard-error.js";
import type { ToolCall } from "./run.js";

/** Guards plain functions as the tools of one run. */
export class ToolWrapper {
  /** Shared by the calls made since the last result: none of them has seen another's. */
  private batch: string | undefined;

  constructor(
    private readonly startCall: (tool: string, args: unknown, batch: string) => ToolCall,
    private readonly freshBatch: () => string,
  ) {}

  endBatch(): void {
    this.batch = undefined;
  }

  wrap<Args extends unknown[], Result>(name: string, fn: (...args: Args) => Result): (...args: Args) => Result {
    if (typeof fn !== "function") throw new TypeError("wrap takes the tool's name, and then its function.");
    const wrapper = this;
    let isAsync = fn.constructor?.name === "AsyncFunction";
    function wrapped(this: unknown, ...args: Args): Result {
      wrapper.batch ??= wrapper.freshBatch();
      const call = wrapper.startCall(name, args.length === 1 ? args[0] : args, wrapper.batch);
      if (call.verdict.action !== "allow") return wrapper.refuse(call, isAsync) as Result;
      let result: Result;
      try {
        result = fn.apply(this, args);
      } catch (error) {
        return wrapper.fail(call, error);
      }
      if (!isThenable(result)) return wrapper.succeed(call, result);
      isAsync = true;
      return wrapper.follow(call, result) as Result;
    }
    // Frameworks name a tool after its function.
    return Object.defineProperties(wrapped, { name: { value: fn.name }, length: { value: fn.length } });
  }

  private refuse({ verdict }: ToolCall, isAsync: boolean): Promise<never> {
    if (!isAsync) {
      this.endBatch();
      throw new GuardError(verdict);
    }
    // Other calls in the same Promise.all belong to the same attempt.
    queueMicrotask(() => this.endBatch());
    return Promise.reject(new GuardError(verdict));
  }

  private follow(call: ToolCall, pending: PromiseLike<unknown>): PromiseLike<unknown> {
    const succeed = (value: unknown): unknown => this.succeed(call, value);
    const fail = (error: unknown): never => this.fail(call, error);
    // Any other thenable is asked once only, since `then` is what runs a lazy query.
    if (!hasOwnMethods(pending)) return Promise.resolve(pending).then(succeed, fail);
    pending.then(succeed, fail).then(undefined, () => {});
    return pending;
  }

  private succeed<Value>(call: ToolCall, value: Value): Value {
    this.endBatch();
    call.result(value ?? null);
    return value;
  }

  private fail(call: ToolCall, error: unknown): never {
    this.endBatch();
    call.fail(error);
    throw error;
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  try {
    return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === "function";
  } catch {
    return false;
  }
}

/** A real promise that offers more, as an SDK's does with `withResponse()`. */
function hasOwnMethods(pending: PromiseLike<unknown>): boolean {
  return pending instanceof Promise && (pending.constructor !== Promise || Object.keys(pending).length > 0);
}
