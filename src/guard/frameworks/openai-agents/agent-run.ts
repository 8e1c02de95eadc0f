import type { Verdict } from "../../../core/events/finding.js";
import { parseEmbeddedJson } from "../../../core/events/json.js";
import { toText } from "../../../core/events/to-json.js";
import { cacheTokens } from "../../../traces/readers/model-output.js";
import { GuardError } from "../../monitor/guard-error.js";
import type { FieldsOf, ToolCall } from "../../monitor/run.js";
import type { AttachedRun, Attachment } from "../attachment.js";
import { contentText } from "../content-text.js";
import type { Agent, Item, ModelInput, RunContext, RunResult } from "./shapes.js";

/** The SDK catches a tool's error, and leaves no sign of it but these words. */
const SDK_FAILURE = /^An error occurred while (?:running the tool|parsing tool arguments)\./;

/** One call of the SDK's `run`. */
export class AgentRun {
  context: RunContext | undefined;
  /** The usage before the current request. The SDK reveals a response only by the growth of the usage. */
  private usageBefore: (RunContext["usage"] & { details: number }) | undefined;
  private readonly open = new Map<string | undefined, { call: ToolCall; isRefused: boolean }>();
  /** The calls that are recorded, or were in the history at the start. Absent until the first request. */
  private known: Set<string | undefined> | undefined;
  /** The latest compaction in the history. */
  private summary: string | undefined;
  private readonly hosted = new WeakSet<Item>();

  constructor(
    readonly attachment: Attachment,
    readonly attached: AttachedRun,
    public agent: Agent,
  ) {}

  /** The request with the nudge. Throws if the run is stopped. */
  request(data: ModelInput, history: Item[], hasSession: boolean): ModelInput {
    this.attachment.safely(() => {
      this.respond();
      this.readCompaction(history);
      this.readUnparsedCalls(history);
      // Without reported usage no response is seen, so all calls of the run would otherwise count as one batch.
      this.attached.startBatch();
      this.attached.recordPrompt(data.instructions);
      const { requests = 0, inputTokens = 0, outputTokens = 0, inputTokensDetails = [] } = this.context?.usage ?? {};
      this.usageBefore = { requests, inputTokens, outputTokens, details: inputTokensDetails.length };
    });
    const { run, stopMessage } = this.attached;
    if (stopMessage !== undefined) throw new GuardError(run.verdict);
    const nudge = run.takeNudge();
    if (nudge === undefined) return data;
    // A session would keep an added message for good, as if the user had said it.
    if (hasSession) return { ...data, instructions: [data.instructions, nudge].filter(Boolean).join("\n\n") };
    return { ...data, input: [...data.input, { type: "message", role: "user", content: nudge }] };
  }

  /** Returns the verdict on a call. The SDK may ask twice: before an approval, and after it. */
  judge(item: Item): Verdict {
    const call = this.open.get(item.callId)?.call ?? this.record(item, item.name);
    this.open.set(item.callId, { call, isRefused: call.verdict.action !== "allow" });
    return call.verdict;
  }

  /** A guarded tool that starts without having been judged was refused by a guardrail of the user's. */
  toolStarted(item: Item, tool: string, isGuarded: boolean): void {
    if (!this.open.has(item.callId))
      this.open.set(item.callId, { call: this.record(item, tool), isRefused: isGuarded });
  }

  toolEnded({ callId }: Item, output: string): void {
    const { call, isRefused } = this.open.get(callId) ?? {};
    this.open.delete(callId);
    if (isRefused) call?.result(output, { blocked: true });
    else call?.result(output, SDK_FAILURE.test(output) ? { ok: false } : undefined);
  }

  handOff(next: Agent): void {
    this.respond();
    this.attached.run.handoff(next.name);
    this.agent = next;
  }

  /** What to tell the model, if the reply of a finished call is to be sent back. */
  objectionTo(result: RunResult): string | undefined {
    if (result.interruptions?.length || result.finalOutput === undefined) return undefined;
    this.readResponses(result);
    return this.attached.objectionTo(toText(result.finalOutput));
  }

  finish(result: RunResult): void {
    if (result.cancelled) {
      this.attached.end({ status: "cancelled" });
      return;
    }
    this.readResponses(result);
    const { interruptions = [] } = result;
    for (const { rawItem } of interruptions) this.attached.run.approvalRequest(rawItem.name ?? String(rawItem.type));
    // Reading the output of an interrupted run makes the SDK log a warning.
    const reply = interruptions.length > 0 ? undefined : result.finalOutput;
    this.attached.end({ reply: reply === undefined ? undefined : toText(reply) });
  }

  fail(error: unknown, signal: AbortSignal | undefined): void {
    this.attachment.safely(() => {
      if (!this.attached.hasEnded) this.respond();
    });
    this.attached.fail(error, signal);
  }

  /** Only a finished call shows the last response's text, and the tools that the provider ran itself. */
  private readResponses({ rawResponses }: RunResult): void {
    const { output = [], providerData } = rawResponses.at(-1) ?? {};
    this.respond({
      text: contentText(output.flatMap((item) => (item.role === "assistant" ? item.content : []))),
      finishReason: providerData?.incomplete_details?.reason ?? providerData?.choices?.[0]?.finish_reason,
    });
    for (const item of rawResponses.flatMap((response) => response.output)) {
      if (item.type !== "hosted_tool_call" || this.hosted.has(item)) continue;
      this.hosted.add(item);
      this.attached.call(item.name ?? "unknown", item.arguments, undefined).result(item.output);
    }
  }

  private record(item: Item, tool = "unknown"): ToolCall {
    this.respond();
    this.known?.add(item.callId);
    const text = item.arguments;
    const args = text === undefined ? (item.action ?? item.operation) : (parseEmbeddedJson(text) ?? text);
    return this.attached.call(tool, args, item.callId);
  }

  private respond(fields?: FieldsOf<"model_response">): void {
    const [before, now] = [this.usageBefore, this.context?.usage];
    if (before === undefined || now === undefined || now.requests === before.requests) return;
    this.usageBefore = undefined;
    const cache = now.inputTokensDetails?.[before.details];
    this.attached.respond({
      ...fields,
      model: typeof this.agent.model === "string" && this.agent.model !== "" ? this.agent.model : undefined,
      inputTokens: now.inputTokens - before.inputTokens,
      ...cacheTokens(cache?.cached_tokens, cache?.cache_write_tokens),
      outputTokens: now.outputTokens - before.outputTokens,
    });
  }

  /** A compaction that is in the history at the first request was made before this run. */
  private readCompaction(history: Item[]): void {
    const summary = history.findLast(({ type }) => type === "compaction")?.encrypted_content ?? this.summary;
    if (this.known && summary !== this.summary) this.attached.run.compaction();
    this.summary = summary;
  }

  /** Records calls with broken arguments. They reach no hook, and show only in the history. */
  private readUnparsedCalls(history: Item[]): void {
    this.known ??= new Set(history.map(({ callId }) => callId));
    for (const { type, callId, output } of history) {
      if (type !== "function_call_result" || this.known.has(callId)) continue;
      this.known.add(callId);
      const text = contentText(typeof output === "string" ? output : [output].flat()) ?? "";
      const call = history.find((item) => item.type === "function_call" && item.callId === callId);
      if (call && SDK_FAILURE.test(text)) this.record(call, call.name).fail(text);
    }
  }
}
