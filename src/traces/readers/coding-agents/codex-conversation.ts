import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { asId, asObject, asString, at, contentText } from "../fields.js";
import { messageText, readModelItem, readOutputItem, roleOf } from "../model-apis/responses-items.js";
import { addWords, type OutputPiece, type ResponseFields, type ResultFields } from "../model-output.js";
import { CodexJobs } from "./codex-jobs.js";
import { reportedCall } from "./codex-script.js";
import { ScriptCalls } from "./codex-script-calls.js";
import { codexToolResult, codexToolRole, reportedOutcome, spawnedAgent } from "./codex-tools.js";
import type { Moment } from "./run-writer.js";
import type { Thread } from "./thread.js";
import type { TranscriptRun } from "./transcript-run.js";

/** The client passes its own context to the model as user messages. */
const INJECTED_TEXT = /^\s*(?:<[a-z]+(?:_[a-z]+)+[\s>]|<skill>|# AGENTS\.md instructions)/;
const CALL_REPORTS = new Set(["exec_command_end", "patch_apply_end", "mcp_tool_call_end"]);
/** The id prefix of calls that a script made. */
const SCRIPT_CALL = "exec-";

/**
 * Translates one rollout. Events repeat its response items, so each fact has one source: prompts and the bounds of
 * turns come from events, and what the model and its tools said comes from items.
 */
export class CodexConversation {
  model?: string;
  /** Set between `task_started` and its end. Older rollouts have neither. */
  private turnId?: string;
  private hasPrompt = false;
  /** The last user message, in case no event reports it. */
  private userText?: string;
  private reply?: string;
  private responses = 0;
  private responseStage: "open" | "answered" | "counted" = "counted";
  private readonly reports = new Map<string | undefined, ResultFields>();
  private scripts?: ScriptCalls;
  private readonly jobs = new CodexJobs();

  constructor(private readonly thread: Thread) {}

  readEvent(event: JsonObject, recordId: string, moment: Moment): void {
    const item = event.type === "item_completed" ? asObject(event.item) : undefined;
    if (event.type === "task_started" || event.type === "turn_started") this.startTurn(event, recordId, moment);
    else if (event.type === "task_complete" || event.type === "turn_complete") this.completeTurn(event, moment);
    else if (event.type === "turn_aborted") this.endTurn(() => this.thread.end({ status: "cancelled" }, moment));
    else if (event.type === "user_message") this.readPrompt(asString(event.message), recordId, moment);
    else if (item?.type === "UserMessage") this.readPrompt(contentText(item.content), recordId, moment);
    else if (item?.type === "SubAgentActivity") this.readSubagent(item);
    else if (item) this.readReport(asId(item.id), item, moment, readNumber(event.started_at_ms));
    else if (CALL_REPORTS.has(asString(event.type) ?? "")) this.readReport(asId(event.call_id), event, moment);
  }

  readItem(item: JsonObject, recordId: string, moment: Moment): void {
    const piece = readModelItem(item);
    const result = readOutputItem(item);
    if (!piece?.call && !result) this.thread.passOver(item, moment);
    if (piece) {
      this.readPiece(piece, item.phase === "commentary", recordId, moment);
    } else if (result) {
      this.readResult(result, moment);
    } else if (roleOf(item) === "developer") {
      // What a hook adds to a prompt comes as a message of its own.
      const text = messageText(item);
      if (text?.startsWith("Telltale ")) this.thread.run?.noteStop(text, moment);
    } else if (roleOf(item) === "user" || item.type === "agent_message") {
      const text = messageText(item);
      if (text === undefined || INJECTED_TEXT.test(text)) return;
      // In a rollout without events, only a user message separates one turn from the next.
      if (this.turnId === undefined && !this.hasPrompt && this.thread.run)
        this.endTurn(() => this.thread.abandon(moment));
      this.userText = text;
    }
  }

  /** Usage follows its response. For a response without items, it is the only record. */
  readUsage(usage: ResponseFields, recordId: string, moment: Moment): void {
    if (!this.thread.run && !this.hasPrompt) return;
    const run = this.activeRun(recordId, moment);
    if (this.responseStage === "counted") {
      this.responses++;
      this.reply ??= "";
    }
    Object.assign(run.response(String(this.responses), moment), { model: this.model, ...usage });
    this.responseStage = "counted";
  }

  end(): void {
    this.openIfPrompted();
    this.scripts?.end();
    this.thread.finish();
  }

  private startTurn(event: JsonObject, recordId: string, moment: Moment): void {
    const earlyPrompt = this.turnId === undefined ? this.thread.pendingRun : undefined;
    if (!earlyPrompt) this.endTurn(() => this.thread.abandon(moment));
    this.turnId = asId(event.turn_id) ?? recordId;
    const parentLink = asId(at(event.turn_attribution, "parent_turn_id"));
    this.thread.pendingRun = { recordId: this.turnId, moment, input: earlyPrompt?.input, parentLink };
  }

  private readPrompt(text: string | undefined, recordId: string, moment: Moment): void {
    if (/^\s*<(?:environment_context|user_instructions)>/.test(text ?? "")) return;
    const { pendingRun } = this.thread;
    if (this.turnId === undefined) {
      this.endTurn(() => this.thread.abandon(moment));
      this.thread.pendingRun = { recordId, moment, input: text };
    } else if (pendingRun && !this.hasPrompt) {
      pendingRun.input = text;
    } else {
      this.activeRun(recordId, moment).add({ type: "user_message", text: text ?? "" }, moment);
    }
    this.hasPrompt = true;
  }

  private completeTurn(event: JsonObject, moment: Moment): void {
    const error = asString(at(event.error, "message")) ?? asString(event.error);
    // The last message is null for an empty reply, but also for a turn in which the model never responded.
    const reply = asString(event.last_agent_message) ?? this.reply;
    this.endTurn(() => this.thread.end(event.error ? { status: "error", error } : { status: "ok", reply }, moment));
  }

  private endTurn(endRun: () => void): void {
    this.openIfPrompted();
    this.scripts?.end();
    endRun();
    this.thread.pendingRun = undefined;
    this.turnId = undefined;
    this.hasPrompt = false;
    this.userText = undefined;
    this.reply = undefined;
    this.responseStage = "counted";
    this.reports.clear();
  }

  /** A turn with neither a prompt nor a response, such as a manual compaction, is no run. */
  private openIfPrompted(): void {
    const { pendingRun } = this.thread;
    if (pendingRun && this.hasPrompt) this.activeRun(pendingRun.recordId, pendingRun.moment);
  }

  private activeRun(recordId: string, moment: Moment): TranscriptRun {
    const isOpening = this.thread.pendingRun !== undefined || this.thread.run === undefined;
    if (!isOpening) return this.thread.runForResponse(recordId, moment);
    const opening = this.thread.pendingRun ?? { recordId, moment };
    const run = this.thread.start({ ...opening, input: opening.input ?? this.userText });
    if (this.turnId !== undefined) run.alias(this.turnId);
    return run;
  }

  private readPiece(piece: OutputPiece, isCommentary: boolean, recordId: string, moment: Moment): void {
    const run = this.activeRun(recordId, moment);
    if (this.responseStage !== "open") this.responses++;
    this.responseStage = "open";
    const response = run.response(String(this.responses), moment);
    response.model = this.model;
    addWords(response, piece);
    if (this.scripts?.run !== run) this.scripts = new ScriptCalls(run, this.jobs);
    if (piece.call) this.thread.leaveOutCall(piece.call.call);
    if (piece.call && !this.scripts.handleCall(piece.call, moment))
      run.call(piece.call, codexToolRole(piece.call.tool), moment);
    if (piece.result) run.result(piece.result, moment);
    this.reply = piece.text;
    const isLast = this.turnId === undefined && piece.text !== undefined && !isCommentary;
    run.expectEnding(isLast ? { status: "ok", reply: piece.text } : undefined, moment);
  }

  private readSubagent({ kind, agent_thread_id }: JsonObject): void {
    const subagent = asId(agent_thread_id);
    if (kind === "started" && subagent !== undefined) this.thread.run?.adopt(subagent);
  }

  private readReport(call: string | undefined, report: JsonObject, moment: Moment, startedAt?: number): void {
    const { run } = this.thread;
    if (run?.openCall(call)) {
      this.reports.set(call, { ...reportedOutcome(report), output: report.aggregated_output });
      return;
    }
    const session = asId(report.process_id);
    const outcome = reportedCall(report);
    const job = this.jobs.take(session, at(outcome?.call.args as Json, "cmd"));
    if (job !== undefined) {
      this.thread.jobEnded(
        { job, exitCode: reportedOutcome(report).exitCode, output: report.aggregated_output },
        moment,
      );
    } else if (outcome && call?.startsWith(SCRIPT_CALL) && run && this.scripts?.run === run) {
      this.scripts.report(outcome, session, { ...moment, time: startedAt ?? moment.time }, moment);
    }
  }

  private readResult(item: ResultFields, moment: Moment): void {
    if (item.call !== undefined) this.thread.requireCall(item.call, moment);
    if (!this.scripts?.handleOutput(item, moment) && !this.handleResult(item, moment)) return;
    this.thread.touch(moment);
    if (this.responseStage === "open") this.responseStage = "answered";
  }

  private handleResult(item: ResultFields, moment: Moment): boolean {
    const { run } = this.thread;
    const { tool, args } = run?.openCall(item.call) ?? {};
    if (!run || tool === undefined) return false;
    const { output, ...shown } = codexToolResult(item.output, args);
    const reported = this.reports.get(item.call) ?? item;
    const isDecided = !reported.blocked && Object.values(shown).some((value) => value !== undefined);
    run.result({ ...(isDecided ? shown : reported), call: item.call, output }, moment);
    this.reports.delete(item.call);
    const job = shown.running ? shown.job : undefined;
    if (job !== undefined && !this.jobs.has(job)) this.jobs.add({ job, sessions: [job] });
    // The command may have ended while its answer was on the way.
    if (job !== undefined && reported.exitCode !== undefined) {
      this.thread.jobEnded({ job, exitCode: reported.exitCode, output: reported.output }, moment);
    }
    const subagent = spawnedAgent(tool, output);
    if (subagent !== undefined) run.adopt(subagent);
    return true;
  }
}
