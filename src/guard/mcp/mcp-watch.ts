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
  private readonly awaitingInput = new Map<string, OpenCall[]>();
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
    const answers = bodies.map((body) => this.readClientMessage(body));
    if (answers.every((answer) => answer === undefined)) return undefined;
    const texts = isBatch ? itemsOf(line) : [line];
    const responses = texts.flatMap((text, index) => (answers[index] ? [responseTo(text, answers[index])] : []));
    const isForwarded = (_: unknown, index: number): boolean => answers[index] === undefined;
    if (isBatch) this.splitBatches.hold(responses, bodies.filter(isForwarded));
    else this.options.answer(`${responses[0]}\n`);
    const rest = texts.filter(isForwarded);
    return rest.length === 0 ? "" : `[${rest.join(",")}]\n`;
  }

  /** Gives the line with the guard's nudges and the held refusals added, or undefined if there are none. */
  fromServer(line: string): string | undefined {
    const { bodies, isBatch } = messagesIn(line);
    let edited = line;
    for (const [index, body] of bodies.entries()) {
      const nudge = this.readServerMessage(body);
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

  /** Sends the held refusals now, since the server's answer to their batch was too long to edit or will never come. */
  releaseRefusals(): void {
    this.splitBatches.release();
  }

  /** A message has passed unjudged, and may have been progress. */
  noteGap(): void {
    this.runs.noteGap();
  }

  /** The server's line may have answered any open call, which would otherwise keep its attempt and its run open for good. */
  noteUnseenAnswer(): void {
    this.releaseRefusals();
    this.noteGap();
    this.open.clear();
    this.noteResult();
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

  /**
   * Calls that overlap count as one attempt, since none saw another's result. A running task holds the attempt open
   * only until some result comes, or a long task would hide a loop beside it.
   */
  private countAttempt(): void {
    this.tasks.settleFailures();
    if (this.open.size > 0 || (this.tasks.isRunning && !this.attemptHasResult)) return;
    this.attempts++;
    this.attemptHasResult = false;
  }

  /** Gives the proxy's own answer, if the message must not reach the server. */
  private readClientMessage(body: JsonObject): JsonObject | undefined {
    const params = asObject(body.params) ?? {};
    if (body.method === "notifications/cancelled") this.cancel(params.requestId);
    if (body.id === undefined) return undefined;
    if (this.tasks.readClientRequest(body)) this.noteActivity();
    const tool = asString(params.name);
    if (body.method !== "tools/call" || tool === undefined) return this.refusals.answer(body);
    const continued =
      params.inputResponses === undefined && params.requestState === undefined
        ? undefined
        : this.awaitingInput.get(tool)?.shift();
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

  private readServerMessage(body: JsonObject): Nudge | undefined {
    const aboutTask = this.tasks.readServerMessage(body);
    if (aboutTask) {
      this.noteActivity();
      return aboutTask.nudge;
    }
    // The server numbers its own requests independently.
    if (body.method !== undefined) return undefined;
    const result = asObject(body.result);
    const opened = this.takeOpenCall(body.id);
    if (opened === undefined) {
      this.noteServerInfo(result);
    } else if (result?.resultType === "input_required") {
      const { tool, call, run } = opened;
      run.approvalRequest(tool, { call: call.id });
      remember(this.awaitingInput, tool, [...(this.awaitingInput.get(tool) ?? []), opened].slice(-100), 100);
      this.noteActivity();
    } else if (this.tasks.track(opened, result)) {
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
    const opened = this.takeOpenCall(id);
    if (opened === undefined) return;
    dropCall(opened);
    this.noteResult();
  }

  private takeOpenCall(id: Json | undefined): OpenCall | undefined {
    const key = JSON.stringify(id ?? null);
    const opened = this.open.get(key);
    this.open.delete(key);
    return opened;
  }

  private noteResult(): void {
    this.attemptHasResult = true;
    this.noteActivity();
  }

  /** Restarts the idle timer. A task that nobody polls does not hold it, or a stopped run would never end. */
  private noteActivity(): void {
    const isWaiting = this.open.size > 0 || this.tasks.isAwaited;
    this.runs.endAfter(isWaiting ? undefined : this.options.idleSeconds + this.tasks.pollSeconds);
  }

  private noteServerInfo(result: JsonObject | undefined): void {
    const info = result?.serverInfo ?? at(result, "_meta", "io.modelcontextprotocol/serverInfo");
    this.serverName ??= asString(at(info, "name"));
    for (const { name, annotations } of asObjects(result?.tools)) {
      if (typeof name === "string") remember(this.annotations, name, asObject(annotations), MAX_TRACKED);
    }
  }
}

/** Protocol 2025-03-26 allows a list of messages in a line. Any other item becomes `{}`, so that indexes match. */
function messagesIn(line: string): { bodies: JsonObject[]; isBatch: boolean } {
  const parsed = parseEmbeddedJson(line);
  const isBatch = Array.isArray(parsed);
  return { bodies: (isBatch ? parsed : [parsed]).map((item) => asObject(item) ?? {}), isBatch };
}

/** The id is copied as text, since a long number would not survive parsing. */
function responseTo(request: string, answer: JsonObject): string {
  return `{"jsonrpc":"2.0","id":${textAt(request, ["id"])},${JSON.stringify(answer).slice(1)}`;
}
