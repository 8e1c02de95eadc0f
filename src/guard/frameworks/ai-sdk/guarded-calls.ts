import type { Attachment } from "../attachment.js";
import { Generation } from "./generation.js";
import { guardedTool } from "./guarded-tool.js";
import type { CallOptions, Message, Step, StepSettings, StepStart, StopCondition, Tool } from "./shapes.js";
import { stoppedModel, watchedModel } from "./watched-model.js";

const SDK_DEFAULT_RETRIES = 2;

/** The calls that share one options object. The SDK gives a call no id, so its arrays identify it. */
export class GuardedCalls {
  /** The call that most recently took a step. */
  latest: Generation | undefined;
  /** Keyed by a call's steps, by each step's messages, and by the last message, since version 7 may copy the array. */
  private readonly generations = new WeakMap<object, Generation>();
  /** Calls whose approved tools run before the first step, keyed by the message that approves them. */
  private readonly resumed = new WeakMap<Message, Generation>();

  constructor(
    private readonly given: CallOptions,
    private readonly attachment: Attachment,
  ) {}

  options(): CallOptions {
    const { given } = this;
    const onEnd = given.onEnd ? "onEnd" : "onFinish";
    const guarded: CallOptions = {
      prepareStep: (start) => this.prepareStep(start),
      [onEnd]: (end: { steps: Step[] }) => {
        this.finish(end.steps);
        return given[onEnd]?.(end);
      },
    };
    if (given.stopWhen) guarded.stopWhen = [given.stopWhen].flat().map((condition) => this.watchCondition(condition));
    if (given.tools) {
      const tools = Object.entries(given.tools).map(([name, tool]) => [name, tool && this.guardTool(name, tool)]);
      guarded.tools = Object.fromEntries(tools);
    }
    return { ...given, ...guarded };
  }

  private async prepareStep(start: StepStart): Promise<StepSettings | undefined> {
    const generation = this.attachment.safely(() => this.enter(start));
    const prepare = this.given.prepareStep ?? this.given.experimental_prepareStep;
    const own = await failRunOnError(generation, () => prepare?.(start));
    if (generation === undefined) return own;
    return this.attachment.safely(() => this.settingsFor(generation, start, own)) ?? own;
  }

  private watchCondition(condition: StopCondition): StopCondition {
    return (state) => failRunOnError(this.generations.get(state.steps), () => condition(state));
  }

  private guardTool(name: string, tool: Tool): Tool {
    return guardedTool(tool, (input, context) =>
      this.attachment.safely(() => {
        const generation = this.find(context.messages) ?? this.resume(context.messages);
        return generation?.execute(name, input, context.toolCallId);
      }),
    );
  }

  private finish(steps: Step[]): void {
    this.attachment.safely(() => this.generations.get(steps)?.finish(steps));
  }

  private enter({ steps, messages }: StepStart): Generation {
    const generation =
      this.generations.get(steps) ?? this.takeResumed(messages) ?? new Generation(this.attachment, messages);
    this.latest = generation;
    this.generations.set(steps, generation).set(messages, generation);
    const last = messages.at(-1);
    if (last && steps.length > 0) this.generations.set(last, generation);
    generation.read(steps);
    return generation;
  }

  private settingsFor(generation: Generation, start: StepStart, own: StepSettings | undefined): StepSettings {
    const { stopMessage, run } = generation.current;
    const model = own?.model ?? start.model;
    generation.isModelWatched = stopMessage !== undefined || typeof model !== "string";
    if (stopMessage !== undefined) return { ...own, model: stoppedModel(start.model, stopMessage), toolChoice: "auto" };
    if (typeof model !== "string") {
      generation.isPreparing = true;
      const watched = watchedModel(model, generation, this.given.maxRetries ?? SDK_DEFAULT_RETRIES);
      return { ...own, model: watched, messages: this.marked(own?.messages, generation) };
    }
    // Only the SDK can turn an id into a model, so the nudge has to go into the messages.
    const nudge = run.takeNudge();
    const messages = nudge ? [...(own?.messages ?? start.messages), { role: "user", content: nudge }] : own?.messages;
    return { ...own, messages: this.marked(messages, generation) };
  }

  /** Replaces the last message with a copy, by which `find` can recognise this call. */
  private marked(messages: Message[] | undefined, generation: Generation): Message[] | undefined {
    const last = messages?.at(-1);
    if (messages === undefined || last === undefined) return messages;
    const mark = { ...last };
    this.generations.set(mark, generation);
    return messages.with(-1, mark);
  }

  private find(messages: Message[]): Generation | undefined {
    if (this.generations.has(messages)) return this.generations.get(messages);
    const mark = messages.findLast((message) => this.generations.has(message));
    const generation = mark && this.generations.get(mark);
    // A conversation's history also holds the marked messages of calls that have finished.
    return generation?.isFinished ? undefined : generation;
  }

  private resume(messages: Message[]): Generation | undefined {
    const approval = messages.at(-1);
    if (approval?.role !== "tool") return undefined;
    const generation = this.resumed.get(approval) ?? new Generation(this.attachment, messages);
    this.resumed.set(approval, generation);
    return generation;
  }

  private takeResumed(messages: Message[]): Generation | undefined {
    const approval = messages.findLast((message) => this.resumed.has(message));
    if (approval === undefined) return undefined;
    const generation = this.resumed.get(approval);
    this.resumed.delete(approval);
    return generation;
  }
}

/** Runs one of the user's callbacks. An error in it ends the SDK's call, so the run is ended as failed too. */
async function failRunOnError<Result>(
  generation: Generation | undefined,
  callback: () => Result,
): Promise<Awaited<Result>> {
  try {
    return await callback();
  } catch (error) {
    generation?.current.fail(error);
    throw error;
  }
}
