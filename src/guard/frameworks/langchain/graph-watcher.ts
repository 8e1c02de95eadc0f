import type { CallbackHandlerMethods } from "@langchain/core/callbacks/base";
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { LLMResult } from "@langchain/core/outputs";
import { isObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { remember } from "../../../core/facts/bounded.js";
import { GuardError } from "../../monitor/guard-error.js";
import type { ToolCall } from "../../monitor/run.js";
import type { AttachedRun, Attachment } from "../attachment.js";
import {
  instructionsIn,
  isControlFlow,
  isGraphAbort,
  promptIn,
  providerToolsIn,
  recordOutput,
  replyIn,
  responseIn,
} from "./messages.js";

/** One invocation of the graph. */
interface Invocation {
  attached: AttachedRun;
  root: string;
  reply?: string;
  /** The keys of this invocation's entries in `spans`. */
  keys: string[];
  /** Whether a model or a tool was seen in a node, by the node's namespace. */
  nodes: Map<string, boolean>;
}

/** What LangChain calls a run: the graph, a node, a model call or a tool call. */
interface Span {
  invocation: Invocation;
  /** Whether the span is inside a tool. What a tool does inside, such as a subagent's work, is not recorded. */
  isInTool: boolean;
  call?: ToolCall;
}

const MAX_REMEMBERED = 1000;

/** Follows a graph's invocations through its callbacks. */
export class GraphWatcher {
  /** Keyed by id. A node is also keyed by its namespace, which is all that middleware knows of it. */
  private readonly spans = new Map<unknown, Span>();
  private readonly signals = new Map<string, AbortSignal>();
  private readonly closed = new Map<string, true>();

  /** Without middleware, the callbacks also enforce the verdicts, by throwing. */
  constructor(
    readonly attachment: Attachment,
    private readonly hasMiddleware: boolean,
  ) {}

  runAt(namespace: unknown): AttachedRun | undefined {
    return this.own(namespace)?.invocation.attached;
  }

  /** Ends an invocation whose graph may never say that it has ended. */
  abandon(id: string, error: unknown, signal: AbortSignal | undefined): void {
    this.attachment.safely(() => this.chainEnded(id, { error, signal }));
  }

  /** Makes the invocation with this id end when the signal aborts. */
  expect(id: string, signal: AbortSignal): void {
    remember(this.signals, id, signal, MAX_REMEMBERED);
  }

  handler(): CallbackHandlerMethods {
    const safely = this.attachment.safely.bind(this.attachment);
    const refuse = (refusal: GuardError | undefined): void => {
      if (refusal) throw refusal;
    };
    const methods: CallbackHandlerMethods = {
      // The fourth argument is the parent's id, whatever the types of some versions call it.
      handleChainStart: (_chain, input, id, parent, _tags, metadata) =>
        safely(() => this.chainStarted(input, id, parent, isObject(metadata) ? metadata : {})),
      handleChainEnd: (output, id) => safely(() => this.chainEnded(id, undefined, output)),
      handleChainError: (error, id) => safely(() => this.chainEnded(id, { error })),
      handleChatModelStart: (_model, [messages = []], id, parent, _extra, _tags, metadata) =>
        refuse(safely(() => this.modelStarted(messages, id, parent, metadata))),
      handleLLMEnd: (result, id) => safely(() => this.modelEnded(result, id)),
      handleLLMError: (error, id) => safely(() => this.modelFailed(error, id)),
      handleRetrieverStart: (_retriever, _query, id, parent) => this.open(id, parent),
      handleToolStart: (_tool, input, id, parent, _tags, metadata, name, callId) => {
        safely(() => this.noteSeenWork(parent, metadata));
        refuse(safely(() => this.toolStarted(name ?? "unknown", input, id, parent, callId)));
      },
      handleToolEnd: (output, id) => safely(() => this.toolEnded(output, id)),
      handleToolError: (error, id) => isControlFlow(error) || this.spans.get(id)?.call?.fail(error),
    };
    return Object.assign(methods, { awaitHandlers: true, raiseError: true });
  }

  private chainStarted(input: unknown, id: string, parent: unknown, metadata: Record<string, unknown>): void {
    // A node that starts after an abort has ended the run is no new invocation.
    if (!this.spans.has(parent) && !this.closed.has(String(parent))) {
      const session = typeof metadata.thread_id === "string" ? metadata.thread_id : undefined;
      // A thread's earlier messages come from its checkpoint, and are not in the input.
      const hasHistory =
        session !== undefined || (isObject(input) && Array.isArray(input.messages) && input.messages.length > 1);
      const invocation = {
        attached: this.attachment.start(promptIn(input), hasHistory, session),
        root: id,
        keys: [id],
        nodes: new Map(),
      };
      this.spans.set(id, { invocation, isInTool: false });
      invocation.attached.endOnAbort(this.signals.get(id), () => invocation.keys.forEach(this.close, this));
      this.signals.delete(id);
      return;
    }
    this.open(id, parent);
    const namespace = metadata.langgraph_checkpoint_ns;
    if (typeof namespace !== "string" || this.spans.has(namespace)) return;
    this.open(namespace, parent);
    if (!this.hasMiddleware && metadata.langgraph_node !== "__start__")
      this.own(id)?.invocation.nodes.set(namespace, false);
  }

  /** A namespace begins with those of the nodes around it. */
  private noteSeenWork(parent: unknown, metadata?: Record<string, unknown>): void {
    const nodes = this.own(parent)?.invocation.nodes;
    const path = String(metadata?.langgraph_checkpoint_ns).split("|");
    for (let depth = 1; depth <= path.length; depth++) nodes?.set(path.slice(0, depth).join("|"), true);
  }

  private chainEnded(id: string, failure?: { error: unknown; signal?: AbortSignal }, output?: unknown): void {
    const invocation = this.spans.get(id)?.invocation;
    if (invocation?.root !== id) return;
    for (const key of invocation.keys) this.close(key);
    if (isGraphAbort(failure?.error)) invocation.attached.end({ status: "cancelled" });
    else if (failure && !isControlFlow(failure.error)) invocation.attached.fail(failure.error, failure.signal);
    else finish(invocation, output);
  }

  private modelStarted(
    messages: BaseMessage[],
    id: string,
    parent: unknown,
    metadata?: Record<string, unknown>,
  ): GuardError | undefined {
    this.open(id, parent);
    this.noteSeenWork(parent, metadata);
    const attached = this.runAt(id);
    // LangChain's summarization middleware marks its own request.
    if (metadata?.lc_source === "summarization") attached?.run.compaction();
    attached?.recordPrompt(instructionsIn(messages));
    return !this.hasMiddleware && attached?.stopMessage ? new GuardError(attached.run.verdict) : undefined;
  }

  private modelEnded(result: LLMResult, id: string): void {
    const invocation = this.own(id)?.invocation;
    if (invocation === undefined) return;
    const { hasCalls, ...response } = responseIn(result);
    invocation.attached.respond(response);
    for (const tool of providerToolsIn(result)) invocation.attached.call(tool, undefined, undefined).result();
    invocation.reply = hasCalls ? undefined : response.text;
  }

  /** The graph may try again, so only its own end ends the run. */
  private modelFailed(error: unknown, id: string): void {
    const isAbort = isGraphAbort(error) || (error instanceof Error && /Abort/.test(error.name));
    if (!isAbort && !isControlFlow(error)) this.runAt(id)?.run.error(error);
  }

  private toolStarted(
    tool: string,
    input: unknown,
    id: string,
    parent: unknown,
    callId?: string,
  ): GuardError | undefined {
    const span = this.open(id, parent);
    if (span === undefined || span.isInTool) return undefined;
    span.isInTool = true;
    if (this.hasMiddleware) return undefined;
    const args = typeof input === "string" ? (parseEmbeddedJson(input) ?? input) : input;
    span.call = span.invocation.attached.call(tool, args, callId);
    return span.call.verdict.action === "allow" ? undefined : new GuardError(span.call.verdict);
  }

  /** A callback cannot change a model's request, so the nudge is appended to the tool's result. */
  private toolEnded(output: unknown, id: string): void {
    const { call, invocation } = this.spans.get(id) ?? {};
    if (call === undefined) return;
    recordOutput(call, output);
    if (!ToolMessage.isInstance(output)) return;
    const text = invocation?.attached.run.takeNudge();
    if (text === undefined) return;
    const { content } = output;
    output.content = typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }];
  }

  private own(key: unknown): Span | undefined {
    const span = this.spans.get(key);
    return span?.isInTool ? undefined : span;
  }

  private open(key: string, parent: unknown): Span | undefined {
    const above = this.spans.get(parent);
    if (above === undefined) {
      this.close(key);
      return undefined;
    }
    const span = { invocation: above.invocation, isInTool: above.isInTool };
    this.spans.set(key, span);
    span.invocation.keys.push(key);
    return span;
  }

  private close(key: string): void {
    this.spans.delete(key);
    remember(this.closed, key, true, MAX_REMEMBERED);
  }
}

/** A node of plain code may have done what the reply claims, so a claim that nothing bears out gets a gap and no alarm. */
function finish({ attached, nodes, reply: answer }: Invocation, state: unknown): void {
  // If no model has answered in this invocation, the state ends with the reply of an earlier one.
  const reply = answer === undefined ? undefined : (replyIn(state) ?? answer);
  if ([...nodes.values()].includes(false) && attached.objectionTo(reply)) attached.run.gap();
  attached.end({ reply });
}
