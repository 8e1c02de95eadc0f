import type { Json, JsonObject } from "../../../core/events/json.js";
import { slide } from "../../../core/facts/bounded.js";
import {
  awaitedScript,
  type CallOutcome,
  readScriptAnswer,
  reportedCall,
  SCRIPT_TOOL,
  scriptAsCall,
} from "../../../traces/readers/coding-agents/codex-script.js";
import { folderOf, likelyCallers } from "../../../traces/readers/coding-agents/codex-script-source.js";
import { codexToolResult, codexToolRole, reportedOutcome } from "../../../traces/readers/coding-agents/codex-tools.js";
import { newUsage, type UsageMark } from "../../../traces/readers/coding-agents/codex-usage.js";
import { asId, asObject, asString, at } from "../../../traces/readers/fields.js";
import { readModelItem, readOutputItem } from "../../../traces/readers/model-apis/responses-items.js";
import type { CallFields, ResultFields } from "../../../traces/readers/model-output.js";
import type { HookEvent, ToolUse } from "../dialect.js";
import { isTooFarBehind, newRecords, recordAt, type Span } from "./transcript.js";

/** A call of the model's that has no answer yet. */
interface Asked extends Span {
  id: string;
  isScript: boolean;
  /** A hook has fired for it, or for a call of the script's. */
  wasSeen?: boolean;
  /** The id of a script that goes on after its first answer. */
  cell?: string;
  /** How many commands it has begun. */
  commands?: number;
  /** Shared by the calls of one response. */
  batch: string;
}

/** A call that a hook has seen begin. `within` is its script, or the call itself. */
interface Begun {
  id: string;
  tool: string;
  within?: string;
}

/** How far the hook has followed one thread's rollout. */
export interface RolloutMark extends UsageMark {
  offset?: number;
  asked: Asked[];
  begun: Begun[];
  /** Commands that went on after their answer. */
  jobs: { id: string; job: string }[];
}

const MAX_CALLS = 200;
const MAX_JOBS = 64;
const SHELL = "Bash";

/**
 * Codex's hooks leave much out: exit codes, tokens, where a response begins, a patch or a script that fails, and the
 * polling of a long command. The rollout has it all by the time that the next hook fires.
 */
export class Rollout {
  private readonly hookEvents: HookEvent[] = [];

  constructor(
    private readonly path: string,
    private readonly mark: RolloutMark,
    private readonly model?: string,
  ) {}

  /** What has happened since the last hook, and then what this one tells. */
  catchUp(own: HookEvent): HookEvent[] {
    if (isTooFarBehind(this.path, this.mark)) this.hookEvents.push({ kind: "gap" });
    for (const [record, span] of newRecords(this.path, this.mark)) {
      const payload = asObject(record.payload) ?? {};
      if (record.type === "response_item") this.readItem(payload, span);
      else if (record.type === "event_msg") this.readEvent(payload);
      const usage = newUsage(record, this.mark);
      if (usage) this.hookEvents.push({ kind: "usage", usage: { model: this.model, ...usage } });
    }
    if (own.kind === "call") return [...this.hookEvents, { ...own, use: this.begin(own.use) }];
    if (own.kind === "result") this.takeBegun(own.use.id);
    // The rollout replaces two of the hook's own events: a job's result, of which the payload has only the last piece,
    // and a batch's end, because Codex may make a model request just to await a script.
    const isReplaced =
      own.kind === "result" ? this.mark.jobs.some(({ id }) => id === own.use.id) : own.kind === "batchEnd";
    return isReplaced ? this.hookEvents : [...this.hookEvents, own];
  }

  private begin(use: ToolUse): ToolUse {
    const { asked, begun } = this.mark;
    const command = at(use.args as Json, "command");
    const direct = asked.filter(({ id }) => id === use.id);
    const candidates = (direct.length > 0 ? direct : asked.filter(({ isScript }) => isScript)).map((each) => ({
      asked: each,
      source: this.callOf(each)?.args as Json,
    }));
    const makers = likelyCallers(candidates, use.tool === SHELL ? "exec_command" : use.tool, command);
    for (const maker of makers) maker.asked.wasSeen = true;
    const { asked: within, source } = makers.at(-1) ?? {};
    if (use.id !== undefined) slide(begun, { id: use.id, tool: use.tool, within: within?.id }, MAX_CALLS);
    if (use.tool !== SHELL || !within) return { ...use, batch: within?.batch };
    const earlier = within.commands ?? 0;
    within.commands = earlier + 1;
    // The payload leaves out the folder, and the same command in another folder is no repeat.
    const workdir = within.isScript
      ? folderOf({ id: within.id, source: makers.map((maker) => maker.source).join("\n") }, command, earlier)
      : at(source, "workdir");
    return { ...use, args: workdir ? { command, workdir } : use.args, batch: within.batch };
  }

  private readEvent(event: JsonObject): void {
    const { mark } = this;
    const report = asObject(event.item) ?? event;
    const id = asId(report.call_id ?? report.id);
    if (event.type === "item_completed" || asString(event.type)?.endsWith("_end")) this.readReport(id, report);
    if (event.type !== "task_complete" && event.type !== "turn_aborted") return;
    mark.asked = [];
    mark.begun = [];
    const error = asString(at(event.error, "message")) ?? asString(event.error);
    if (error !== undefined) this.hookEvents.push({ kind: "cutShort", status: "error", error });
  }

  private readReport(id: string | undefined, report: JsonObject): void {
    const isCommand = report.type === "exec_command_end";
    const result = isCommand
      ? { ...reportedOutcome(report), output: report.aggregated_output }
      : reportedCall(report)?.result;
    if (result === undefined) return;
    const { job } = this.mark.jobs.find((each) => each.id === id) ?? {};
    const begun = this.takeBegun(id);
    if (job !== undefined) {
      this.hookEvents.push({ kind: "jobEnd", end: { job, exitCode: result.exitCode, output: result.output } });
    } else if (begun) {
      this.answer(begun, result);
    } else if (id !== undefined && !this.mark.asked.some((each) => each.id === id)) {
      // A call of the model's own is recorded from its output. One that a script made has only this report.
      this.hookEvents.push({ kind: "transcribedCalls", ids: [id] });
    }
  }

  private readItem(item: JsonObject, span: Span): void {
    const { asked } = this.mark;
    const { call, result: hosted } = readModelItem(item) ?? {};
    const output = readOutputItem(item);
    if (output) this.readOutput(output);
    if (call?.call === undefined || hosted) return;
    const awaited = awaitedScript(asked, call);
    if (awaited) {
      // The script's next answer comes under the id of the call that awaits it.
      for (const each of this.mark.begun) if (each.within === awaited.id) each.within = call.call;
      awaited.id = call.call;
      return;
    }
    const batch = asked.find(({ cell }) => cell === undefined)?.batch ?? call.call;
    slide(asked, { ...span, id: call.call, isScript: call.tool === SCRIPT_TOOL, batch }, MAX_CALLS);
  }

  private readOutput({ call: id, output }: ResultFields): void {
    const { mark } = this;
    const asked = mark.asked.find((each) => each.id === id);
    if (asked === undefined) return;
    if (asked.isScript) {
      this.readScriptOutput(asked, output);
    } else if (asked.wasSeen) {
      this.answer(this.takeBegun(id), codexToolResult(output));
    } else {
      const call = this.callOf(asked);
      if (call) this.addUnseen(asked, { call, result: codexToolResult(output, call.args) });
    }
    if (asked.cell === undefined) mark.asked.splice(mark.asked.indexOf(asked), 1);
  }

  private readScriptOutput(script: Asked, output: unknown): void {
    const answer = readScriptAnswer(output);
    script.cell = answer.cell;
    if (answer.cell !== undefined) return;
    const unanswered = this.mark.begun.filter(({ within }) => within === script.id);
    const thrower = answer.isToolError ? unanswered.at(-1) : undefined;
    // A script's output can be matched to a command only if there was just one. Otherwise, each command that still runs
    // becomes a job under its call's id, which its later report carries too.
    const sessions = new Set(answer.chunks.flatMap(({ job }) => job ?? []));
    const [session] = script.commands === 1 && sessions.size === 1 ? sessions : [];
    const isNew = session !== undefined && !this.mark.jobs.some(({ job }) => job === session);
    for (const each of unanswered) {
      this.takeBegun(each.id);
      if (each === thrower) this.answer(each, answer.error ?? {});
      else if (each.tool === SHELL) this.answer(each, { job: isNew ? session : each.id, running: true });
      // An applied patch would have had a report, so this one failed and the script caught the error.
      else this.answer(each, each.tool === "apply_patch" ? { ok: false } : {});
    }
    if (answer.error ? !thrower : !script.wasSeen)
      this.addUnseen(script, scriptAsCall(this.callOf(script)?.args, answer));
  }

  private answer(begun: Begun | undefined, result: ResultFields): void {
    if (begun === undefined) return;
    const { id, tool } = begun;
    if (result.job !== undefined) slide(this.mark.jobs, { id, job: result.job }, MAX_JOBS);
    this.hookEvents.push({ kind: "result", use: { id, tool }, result });
  }

  private addUnseen({ batch }: Asked, { call: { tool, args, call: id }, result }: CallOutcome): void {
    if (tool)
      this.hookEvents.push({ kind: "unseenCall", use: { tool, args, id, batch, ...codexToolRole(tool) }, result });
  }

  private takeBegun(id: string | undefined): Begun | undefined {
    const index = this.mark.begun.findIndex((each) => each.id === id);
    return index === -1 ? undefined : this.mark.begun.splice(index, 1)[0];
  }

  private callOf(span: Span): CallFields | undefined {
    return readModelItem(asObject(recordAt(this.path, span)?.payload) ?? {})?.call;
  }
}
