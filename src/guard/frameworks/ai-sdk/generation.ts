import { cacheTokens } from "../../../traces/readers/model-output.js";
import type { ToolCall } from "../../monitor/run.js";
import type { AttachedRun, Attachment } from "../attachment.js";
import { contentText } from "../content-text.js";
import type { Message, Part, Step } from "./shapes.js";

/** One call of `generateText` or `streamText`. */
export class Generation {
  /** Whether the current step uses a `watchedModel`, which records the response as it arrives. */
  isModelWatched = false;
  /** Whether the SDK is building a request, for example by downloading files. The SDK does not retry an error then. */
  isPreparing = false;
  isFinished = false;
  /** The last error in the model's stream. */
  streamError: unknown;
  /** The text of the last response. A streamed step that was sent back holds two. */
  lastText: string | undefined;
  private attached: AttachedRun | undefined;
  private stepsRead = 0;
  /** The calls that went through a guarded `execute` in this step. */
  private readonly executed = new Set<unknown>();
  /** The calls that something else answers, such as the provider. */
  private readonly unanswered = new Map<unknown, ToolCall>();

  constructor(
    readonly attachment: Attachment,
    private readonly messages: Message[],
  ) {}

  get current(): AttachedRun {
    this.attached ??= this.attachment.start(
      contentText(this.messages.findLast(({ role }) => role === "user")?.content),
      this.messages.filter(({ role }) => role !== "system").length > 1,
    );
    return this.attached;
  }

  /** The SDK may retry after what looked like the end, and such a retry is a new run. */
  attempt(): AttachedRun {
    this.isPreparing = false;
    if (this.attached?.hasEnded) this.attached = undefined;
    return this.current;
  }

  execute(tool: string, input: unknown, id: string): ToolCall {
    this.executed.add(id);
    return this.current.call(tool, input, id);
  }

  /** Records what only a finished step shows: invalid calls, the provider's own tools, and requests for approval. */
  read(steps: Step[]): void {
    for (const { content, text, finishReason, usage, response } of steps.slice(this.stepsRead)) {
      const { inputTokens, inputTokenDetails: details, outputTokens } = usage;
      const cache = cacheTokens(details?.cacheReadTokens, details?.cacheWriteTokens);
      if (!this.isModelWatched)
        this.current.respond({ model: response?.modelId, text, finishReason, inputTokens, ...cache, outputTokens });
      for (const part of content) if (!this.executed.has(part.toolCallId)) this.readPart(part);
      this.executed.clear();
    }
    this.stepsRead = steps.length;
  }

  finish(steps: Step[]): void {
    this.isFinished = true;
    if (this.attached?.hasEnded) return;
    this.read(steps);
    const last = steps.at(-1);
    const reply = (this.isModelWatched && this.lastText) || last?.text;
    if (last?.finishReason === "error")
      this.current.fail(this.streamError ?? "The model's response ended in an error.");
    // A call that ends on a tool call, at a step limit or for an approval, has no reply rather than an empty one.
    else this.current.end({ reply: last?.finishReason === "tool-calls" ? undefined : reply });
  }

  private readPart(part: Part): void {
    const { type, toolCallId } = part;
    if (type === "tool-call") {
      this.unanswered.set(toolCallId, this.current.call(String(part.toolName), part.input, String(toolCallId)));
    } else if (type === "tool-approval-request" && !part.isAutomatic) {
      const call = part.toolCall as Part;
      this.current.run.approvalRequest(String(call.toolName), { call: String(call.toolCallId) });
    } else if (type === "tool-approval-response" && part.approved === false) {
      this.unanswered.get((part.toolCall as Part).toolCallId)?.result(part.reason, { blocked: true });
    } else if (type === "tool-result") {
      this.unanswered.get(toolCallId)?.result(part.output);
    } else if (type === "tool-error") {
      this.unanswered.get(toolCallId)?.fail(part.error);
    }
  }
}
