import type { AdapterOptions } from "../monitor/monitor-for.js";
import { Attachment } from "./attachment.js";
import { contentText } from "./content-text.js";
import { currentRun, hookAgent } from "./openai-agents/agent-hooks.js";
import { AgentRun } from "./openai-agents/agent-run.js";
import type {
  Agent,
  InputFilter,
  RunFunction,
  RunInput,
  Runner,
  RunOptions,
  RunResult,
} from "./openai-agents/shapes.js";
import { overlay } from "./overlay.js";

type AnyFunction = (...args: never[]) => unknown;

/**
 * Guards the OpenAI Agents SDK's `run` function, or a `Runner`. When the guard stops a run, it fails with a `GuardError`.
 *
 * @example
 * ```ts
 * const result = await guard(run)(agent, "Reorder the blue mugs");
 * const runner = guard(new Runner(), { agent: "orders" });
 * ```
 */
export function guard<Target extends AnyFunction | { run: AnyFunction }>(
  target: Target,
  adapterOptions?: AdapterOptions,
): Target {
  const runner = (typeof target === "function" ? { run: target } : target) as unknown as Runner;
  if (typeof runner?.run !== "function") throw new TypeError("guard takes the SDK's run function or a Runner.");
  const run = guardedRun(runner, new Attachment(adapterOptions));
  return typeof target === "function" ? (run as unknown as Target) : overlay(target, { run });
}

function guardedRun(runner: Runner, attachment: Attachment): RunFunction {
  return async (agent, input, options) => {
    const run = attachment.safely(() => {
      const first = resumedAgent(input) ?? agent;
      hookAgent(first);
      const isContinued = (options?.session ?? options?.conversationId ?? options?.previousResponseId) !== undefined;
      const hasHistory = isContinued || (typeof input !== "string" && !(Array.isArray(input) && input.length <= 1));
      return new AgentRun(attachment, attachment.start(promptIn(input), hasHistory, options?.conversationId), first);
    });
    if (run === undefined) return runner.run(agent, input, options);
    const own = options?.callModelInputFilter ?? runner.config?.callModelInputFilter;
    const callModelInputFilter: InputFilter = async (request) => {
      const history = [...request.modelData.input];
      return run.request(own ? await own(request) : request.modelData, history, Boolean(options?.session));
    };
    callModelInputFilter.preserveInputIdentity = own?.preserveInputIdentity;
    const fail = (error: unknown): void => run.fail(error, options?.signal);
    run.attached.endOnAbort(options?.signal);
    try {
      const guarded: RunFunction = (first, items, more) =>
        currentRun.run(run, () => runner.run(first, items, { ...options, ...more, callModelInputFilter }));
      let result = await guarded(agent, input);
      // A streamed result is in the caller's hands before its reply is known.
      const objection = result.completed ? undefined : attachment.safely(() => run.objectionTo(result));
      if (objection !== undefined) result = await sendBack(guarded, run, result, objection, options);
      const finish = (): void => {
        if (!run.attached.hasEnded) attachment.safely(() => run.finish(result));
        run.attached.end();
      };
      if (result.completed) result.completed.then(finish, fail);
      else finish();
      return result;
    } catch (error) {
      fail(error);
      throw error;
    }
  };
}

/** Lets the last agent go on from its reply. After an error of the guard's own making, the first result stands. */
async function sendBack(
  guarded: RunFunction,
  run: AgentRun,
  result: RunResult,
  objection: string,
  options: RunOptions = {},
): Promise<RunResult> {
  const { session, conversationId, previousResponseId, signal } = options;
  const isHistoryKept = Boolean(session ?? conversationId ?? previousResponseId);
  const input = [...(isHistoryKept ? [] : result.history), { type: "message", role: "user", content: objection }];
  const more = { context: result.runContext, previousResponseId: previousResponseId && result.lastResponseId };
  try {
    return await guarded(result.lastAgent ?? run.agent, input, more);
  } catch (error) {
    if (signal?.aborted || run.attached.stopMessage !== undefined) throw error;
    run.attached.run.error(error);
    return result;
  }
}

function resumedAgent(input: RunInput): Agent | undefined {
  return typeof input === "string" || Array.isArray(input) ? undefined : input._currentAgent;
}

function promptIn(input: RunInput): string | undefined {
  return contentText(Array.isArray(input) ? input.findLast(({ role }) => role === "user")?.content : input);
}
