import { formatDuration } from "../../events/duration.js";
import type { ToolAnnotations } from "../../events/event.js";
import type { Verdict } from "../../events/finding.js";
import { type Json, type JsonObject, parseEmbeddedJson } from "../../events/json.js";
import { remember } from "../../facts/bounded.js";
import type { HealthMonitor } from "../../monitor/health-monitor.js";
import type { Run, ToolCall } from "../../monitor/run.js";
import { asObject, asObjects, asString, at } from "../../readers/fields.js";
import { IdleRuns } from "./idle-runs.js";
import { appendItem, findValue } from "./json-text.js";

export interface WatchOptions {
  /** Called at the first tool call, with the name that the server has given itself by then. */
  createMonitor(serverName: string | undefined): HealthMonitor;
  idleSeconds: number;
  /** Sends the client a line that answers in the server's place. */
  answer(line: string): void;
}

interface OpenCall {
  tool: string;
  call: ToolCall;
  run: Run;
}

/** A message, and the way to it in its line: the old protocol allows a list of them. */
interface Message {
  body: JsonObject;
  path: number[];
}

const MAX_TRACKED = 10_000;

/** Translates the tool calls of one MCP connection into events, and the guard's verdicts into results. */
export class McpWatch {
  monitor: HealthMonitor | undefined;
  private readonly runs: IdleRuns;
  private readonly annotations = new Map<string, ToolAnnotations | undefined>();
  /** By request id. */
  private readonly open = new Map<string, OpenCall>();
  /** By tool: calls that asked for input, and that the client will go on with under a new id. */
  private readonly asking = new Map<string, OpenCall[]>();
  private serverName: string | undefined;
  private batches = 0;

  constructor(private readonly options: WatchOptions) {
    this.runs = new IdleRuns(() => {
      this.monitor ??= options.createMonitor(this.serverName);
      return this.monitor;
    }, options.idleSeconds);
  }

  /** Gives "" for a call that must not reach the server. */
  fromClient(line: string): "" | undefined {
    for (const { body, path } of messagesIn(line)) {
      if (body.method === "notifications/cancelled") this.cancel(at(body, "params", "requestId"));
      const params = asObject(body.params);
      const tool = asString(params?.name);
      if (body.method !== "tools/call" || body.id === undefined || params === undefined || tool === undefined) continue;
      const continued =
        params.inputResponses === undefined && params.requestState === undefined
          ? undefined
          : this.asking.get(tool)?.shift();
      const opened = continued ?? this.startCall(tool, params.arguments ?? {});
      const { verdict } = opened.call;
      // One of a list cannot be taken out without rewriting the list's answer too.
      if (verdict.action === "allow" || continued || path.length > 0) {
        remember(this.open, JSON.stringify(body.id), opened, MAX_TRACKED);
        continue;
      }
      opened.call.result(verdict.message, { blocked: true });
      this.options.answer(this.refusal(line, verdict));
      this.noteIdle();
      return "";
    }
    return undefined;
  }

  /** Gives the line with the guard's words added, if it has any. */
  fromServer(line: string): string | undefined {
    let edited: string | undefined;
    for (const { body, path } of messagesIn(line)) {
      // The server numbers its own requests independently.
      if (body.method !== undefined) continue;
      const opened = this.take(body.id);
      if (opened === undefined) this.learn(asObject(body.result));
      const message = opened && this.finishCall(opened, body).message;
      if (message) edited = appendItem(edited ?? line, [...path, "result", "content"], { type: "text", text: message });
      if (opened) this.noteIdle();
    }
    return edited;
  }

  /** The server is gone. `error` says why, if it failed. */
  end(error: string | undefined): void {
    for (const { call } of this.open.values()) call.result(error, error ? { ok: false } : { blocked: true });
    this.open.clear();
    this.runs.end({ error });
  }

  private startCall(tool: string, args: Json): OpenCall {
    const run = this.runs.busy();
    // Calls that overlap were made without seeing each other's results.
    if (this.open.size === 0) this.batches++;
    const call = run.toolCall(tool, args, { batch: `batch-${this.batches}`, annotations: this.annotations.get(tool) });
    return { tool, call, run };
  }

  private finishCall(opened: OpenCall, { result, error }: JsonObject): Pick<Verdict, "message"> {
    const { tool, call, run } = opened;
    if (error !== undefined) return call.result(asString(at(error, "message")) ?? error, { ok: false });
    const { _meta, resultType, ...output } = asObject(result) ?? {};
    if (resultType !== "input_required") return call.result(output);
    run.approvalRequest(tool, { call: call.id });
    remember(this.asking, tool, [...(this.asking.get(tool) ?? []), opened].slice(-100), 100);
    return {};
  }

  private cancel(id: Json | undefined): void {
    const opened = this.take(id);
    opened?.call.result(undefined, { blocked: true });
    if (opened) this.noteIdle();
  }

  private take(id: Json | undefined): OpenCall | undefined {
    const key = JSON.stringify(id ?? null);
    const opened = this.open.get(key);
    this.open.delete(key);
    return opened;
  }

  private noteIdle(): void {
    if (this.open.size === 0) this.runs.idle();
  }

  private learn(result: JsonObject | undefined): void {
    const info = result?.serverInfo ?? at(result, "_meta", "io.modelcontextprotocol/serverInfo");
    this.serverName ??= asString(at(info, "name"));
    for (const { name, annotations } of asObjects(result?.tools)) {
      if (typeof name === "string") remember(this.annotations, name, asObject(annotations), MAX_TRACKED);
    }
  }

  /** A tool's error and not the protocol's, since only that is sure to reach the model. */
  private refusal(request: string, { action, message }: Verdict): string {
    const until = ` These tools refuse every call until none has come for ${formatDuration(this.options.idleSeconds)}.`;
    const content = [{ type: "text", text: action === "stop" ? message + until : message }];
    const id = findValue(request, ["id"]);
    const result = JSON.stringify({ resultType: "complete", content, isError: true });
    return `{"jsonrpc":"2.0","id":${request.slice(id?.start, id?.end)},"result":${result}}\n`;
  }
}

function messagesIn(line: string): Message[] {
  const parsed = parseEmbeddedJson(line);
  const listed = Array.isArray(parsed)
    ? parsed.map((item, index) => ({ item, path: [index] }))
    : [{ item: parsed, path: [] }];
  return listed.flatMap(({ item, path }) => {
    const body = asObject(item);
    return body ? [{ body, path }] : [];
  });
}
