import { formatDuration } from "../../core/events/duration.js";
import type { ToolAnnotations } from "../../core/events/event.js";
import { type Json, type JsonObject, parseEmbeddedJson } from "../../core/events/json.js";
import { remember } from "../../core/facts/bounded.js";
import { asObject, asObjects, asString, at } from "../../traces/readers/fields.js";
import type { HealthMonitor } from "../monitor/health-monitor.js";
import { IdleRuns } from "./idle-runs.js";
import { appendItem, itemsOf, textAt } from "./message-text.js";
import { dropCall, finishCall, type Nudge, type OpenCall } from "./open-call.js";
import { Refusals } from "./refusals.js";
import { SplitBatches } from "./split-batches.js";
import { Tasks } from "./tasks.js";

export interface WatchOptions {
  /** Called at the first tool call, with the name that the server has given itself by then. */
  createMonitor(serverName: string | undefined): HealthMonitor;
  idleSeconds: number;
  /** Sends the client a line that answers in the server's place. */
  answer(line: string): void;
}

const MAX_TRACKED = 10_000;

/** Translates the tool calls of one MCP connection into events, and the guard's verdicts into results. */
export class McpWatch {
  monitor: HealthMonitor | undefined;
  private readonly runs: IdleRuns;
  private readonly splitBatches: SplitBatches;
  private readonly tasks = new Tasks(() => this.noteResult());
  private readonly refusals = new Refusals();
  private readonly annotations = new Map<string, ToolAnnotations | undefined>();
  /** By request id. */
  private readonly open = new Map<string, OpenCall>();
  /** By tool: calls that asked for input, and that the client will go on with under a new id. */
  private readonly asking = new Map<string, OpenCall[]>();
  private serverName: string | undefined;
  private attempts = 0;
  private attemptHasResult = false;

  constructor(private readonly options: WatchOptions) {
    this.splitBatches = new SplitBatches(options.answer);
    this.runs = new IdleRuns(
      () => {
        this.monitor ??= options.createMonitor(this.serverName);
        return this.monitor;
      },
      () => this.tasks.end(),
    );
  }

  /** Gives the line without the requests that must not reach the server, or "" if nothing else is in it. */
  fromClient(line: string): string | undefined {
    const { bodies, isBatch } = messagesIn(line);
    if (bodies.some(({ method }) => method === "tools/call")) this.countAttempt();
    const answers = bodies.map((body) => this.request(body));
    if (answers.every((answer) => answer === undefined)) return undefined;
    const texts = isBatch ? itemsOf(line) : [line];
    const responses = texts.flatMap((text, index) => (answers[index] ? [responseTo(text, answers[index])] : []));
    const isForwarded = (_: unknown, index: number): boolean => answers[index] === undefined;
    if (isBatch) this.splitBatches.hold(responses, bodies.filter(isForwarded));
    else this.options.answer(`${responses[0]}\n`);
    const rest = texts.filter(isForwarded);
    return rest.length === 0 ? "" : `[${rest.join(",")}]\n`;
  }

  /** Gives the line with the guard's words added, if it has any. */
  fromServer(line: string): string | undefined {
    const { bodies, isBatch } = messagesIn(line);
    let edited = line;
    for (const [index, body] of bodies.entries()) {
      const nudge = this.hear(body);
      if (nudge) {
        const block = JSON.stringify({ type: "text", text: nudge.text });
        edited = appendItem(edited, [...(isBatch ? [index] : []), ...nudge.path, "content"], block);
      }
      if (body.method !== undefined) continue;
      if (isBatch) for (const answer of this.splitBatches.take(body.id)) edited = appendItem(edited, [], answer);
      else this.splitBatches.forget(body.id);
    }
    return edited === line ? undefined : edited;
  }

  /** The server's answer to a batch may pass unseen, or never come. The client must get its refusals all the same. */
  releaseRefusals(): void {
    this.splitBatches.release();
  }

  /** The server is gone. `error` says why, if it failed. */
  end(error: string | undefined): void {
    for (const opened of this.open.values()) {
      if (error) finishCall(opened, { error });
      else dropCall(opened);
    }
    this.open.clear();
    this.tasks.end(error);
    this.runs.end({ error });
  }

  /** Calls that overlap were made without seeing each other's results. A task that outlasts other calls hides no loop. */
  private countAttempt(): void {
    this.tasks.settleFailures();
    if (this.open.size > 0 || (this.tasks.isRunning && !this.attemptHasResult)) return;
    this.attempts++;
    this.attemptHasResult = false;
  }

  /** Gives the answer, if it is the proxy's to give. */
  private request(body: JsonObject): JsonObject | undefined {
    const params = asObject(body.params) ?? {};
    if (body.method === "notifications/cancelled") this.cancel(params.requestId);
    if (body.id === undefined) return undefined;
    if (this.tasks.ask(body)) this.noteActivity();
    const tool = asString(params.name);
    if (body.method !== "tools/call" || tool === undefined) return this.refusals.answer(body);
    const continued =
      params.inputResponses === undefined && params.requestState === undefined
        ? undefined
        : this.asking.get(tool)?.shift();
    const opened = continued ?? this.startCall(tool, params.arguments ?? {});
    const { action, message = "" } = opened.call.verdict;
    if (action === "allow" || continued) {
      remember(this.open, JSON.stringify(body.id), opened, MAX_TRACKED);
      this.noteActivity();
      return undefined;
    }
    opened.call.result(message, { blocked: true });
    this.noteResult();
    const until = ` These tools refuse every call until none has come for ${formatDuration(this.options.idleSeconds)}.`;
    return this.refusals.refuse(params, action === "stop" ? message + until : message);
  }

  private startCall(tool: string, args: Json): OpenCall {
    const run = this.runs.current();
    const call = run.toolCall(tool, args, { batch: `batch-${this.attempts}`, annotations: this.annotations.get(tool) });
    return { tool, call, run };
  }

  private hear(body: JsonObject): Nudge | undefined {
    const aboutTask = this.tasks.hear(body);
    if (aboutTask) {
      this.noteActivity();
      return aboutTask.nudge;
    }
    // The server numbers its own requests independently.
    if (body.method !== undefined) return undefined;
    const result = asObject(body.result);
    const opened = this.take(body.id);
    if (opened === undefined) {
      this.learn(result);
    } else if (result?.resultType === "input_required") {
      const { tool, call, run } = opened;
      run.approvalRequest(tool, { call: call.id });
      remember(this.asking, tool, [...(this.asking.get(tool) ?? []), opened].slice(-100), 100);
      this.noteActivity();
    } else if (this.tasks.adopt(opened, result)) {
      this.noteActivity();
    } else {
      const text = finishCall(opened, body);
      this.noteResult();
      return text ? { text, path: ["result"] } : undefined;
    }
    return undefined;
  }

  private cancel(id: Json | undefined): void {
    this.splitBatches.forget(id);
    if (this.tasks.forget(id)) this.noteActivity();
    const opened = this.take(id);
    if (opened === undefined) return;
    dropCall(opened);
    this.noteResult();
  }

  private take(id: Json | undefined): OpenCall | undefined {
    const key = JSON.stringify(id ?? null);
    const opened = this.open.get(key);
    this.open.delete(key);
    return opened;
  }

  private noteResult(): void {
    this.attemptHasResult = true;
    this.noteActivity();
  }

  /** A task keeps its run open only while someone speaks of it, or one that was abandoned would make a stop endless. */
  private noteActivity(): void {
    const isWaiting = this.open.size > 0 || this.tasks.isAwaited;
    this.runs.endAfter(isWaiting ? undefined : this.options.idleSeconds + this.tasks.pollSeconds);
  }

  private learn(result: JsonObject | undefined): void {
    const info = result?.serverInfo ?? at(result, "_meta", "io.modelcontextprotocol/serverInfo");
    this.serverName ??= asString(at(info, "name"));
    for (const { name, annotations } of asObjects(result?.tools)) {
      if (typeof name === "string") remember(this.annotations, name, asObject(annotations), MAX_TRACKED);
    }
  }
}

/** Protocol 2025-03-26 allows a list of messages in a line. What is no message keeps its place, as an empty one. */
function messagesIn(line: string): { bodies: JsonObject[]; isBatch: boolean } {
  const parsed = parseEmbeddedJson(line);
  const isBatch = Array.isArray(parsed);
  return { bodies: (isBatch ? parsed : [parsed]).map((item) => asObject(item) ?? {}), isBatch };
}

/** The id is copied as text, since a long number would not survive parsing. */
function responseTo(request: string, answer: JsonObject): string {
  return `{"jsonrpc":"2.0","id":${textAt(request, ["id"])},${JSON.stringify(answer).slice(1)}`;
}
