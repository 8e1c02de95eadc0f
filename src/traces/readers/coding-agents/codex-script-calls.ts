import { hashJson } from "../../../core/events/hash.js";
import type { Json } from "../../../core/events/json.js";
import { remember, slide } from "../../../core/facts/bounded.js";
import { asString, at } from "../fields.js";
import type { CallFields, ResultFields } from "../model-output.js";
import type { CodexJobs } from "./codex-jobs.js";
import {
  awaitedScript,
  type CallOutcome,
  readScriptAnswer,
  SCRIPT_TOOL,
  type ScriptAnswer,
  scriptAsCall,
} from "./codex-script.js";
import { commandsIn, folderOf, type LiteralCommand, likelyCallers } from "./codex-script-source.js";
import { codexToolRole } from "./codex-tools.js";
import type { Moment } from "./run-writer.js";
import type { TranscriptRun } from "./transcript-run.js";

interface Script {
  id?: string;
  source: string;
  moment: Moment;
  batch?: string;
  /** The call that will carry the script's next answer: the script's own call, or a `wait` for it. */
  answeredBy?: string;
  cell?: string;
  unreported: LiteralCommand[];
  /** The sessions of the commands that have been reported as ended. */
  ended: (string | undefined)[];
  wasReported: boolean;
}

const MAX_SCRIPTS = 200;

/** Records the calls that a run's scripts made, in place of the scripts. One script's calls form one batch. */
export class ScriptCalls {
  private readonly scripts: Script[] = [];
  private patchedAt = 0;
  /**
   * The folder that a command really ran in, keyed by what its script says. A refused repeat has no report to say so.
   */
  private readonly folders = new Map<string, string | undefined>();

  constructor(
    readonly run: TranscriptRun,
    private readonly jobs: CodexJobs,
  ) {}

  /** Handles a call that is a script or waits for one, and returns whether it did. */
  handleCall(call: CallFields, moment: Moment): boolean {
    const { call: id, args: source } = call;
    const { batch } = this.run;
    if (call.tool === SCRIPT_TOOL && typeof source === "string") {
      const script = { id, source, moment, batch, answeredBy: id, unreported: commandsIn(source) };
      slide(this.scripts, { ...script, ended: [], wasReported: false }, MAX_SCRIPTS);
      return true;
    }
    const awaited = awaitedScript(this.scripts, call);
    if (awaited) awaited.answeredBy = id;
    return awaited !== undefined;
  }

  /** Records a call that the rollout reports and that a script, not the model, made. */
  report(outcome: CallOutcome, session: string | undefined, start: Moment, end: Moment): void {
    const { tool, args } = outcome.call;
    const [cmd, workdir] = ["cmd", "workdir"].map((name) => asString(at(args as Json, name)));
    // A command that has outlived its script does not belong to the scripts that are running now.
    const isLate = this.jobs.has(session);
    // A late command that began before the last patch is dropped, or it would seem to have run after the patch.
    if (isLate && (start.time ?? 0) < this.patchedAt) return;
    if (tool === "apply_patch") this.patchedAt = end.time ?? 0;
    const callers = isLate ? [] : likelyCallers(this.scripts, tool, cmd);
    for (const caller of callers) {
      caller.wasReported = true;
      if (cmd === undefined) continue;
      remember(this.folders, hashJson([cmd, folderOf(caller, cmd, caller.ended.length) ?? ""]), workdir, MAX_SCRIPTS);
      caller.ended.push(session);
      const alike = caller.unreported.filter((each) => each.cmd === cmd);
      const ran = alike.find((each) => each.workdir === workdir) ?? alike[0];
      caller.unreported = caller.unreported.filter((each) => each !== ran);
    }
    this.add(outcome, callers.at(-1), start, end);
  }

  /** Handles an output that answers a script, and returns whether it did. */
  handleOutput({ call: id, output }: ResultFields, moment: Moment): boolean {
    const script = this.scripts.find(({ answeredBy }) => answeredBy === id);
    if (script === undefined) return false;
    const answer = readScriptAnswer(output);
    script.cell = answer.cell;
    if (answer.cell !== undefined) return true;
    this.scripts.splice(this.scripts.indexOf(script), 1);
    const rest = this.unreportedCalls(script, answer);
    if (rest.length === 0 && (answer.error || !script.wasReported)) rest.push(scriptAsCall(script.source, answer));
    for (const { call, result } of rest)
      this.add({ call: { call: script.id, ...call }, result }, script, script.moment, moment);
    return true;
  }

  /** A script that was never answered stays an open call. */
  end(): void {
    for (const { id, source, batch, cell, moment } of this.scripts.splice(0)) {
      if (cell === undefined) this.run.call({ tool: SCRIPT_TOOL, args: source, call: id, batch }, {}, moment);
    }
  }

  /** The calls without a report: commands that were refused or are still running, and all in an older rollout. */
  private unreportedCalls(script: Script, { error, isToolError, chunks }: ScriptAnswer): CallOutcome[] {
    const literal = script.unreported.flatMap(({ cmd }, index) =>
      cmd === undefined ? [] : [this.commandOf(script, cmd, script.ended.length + index)],
    );
    const [first] = literal;
    if (error) {
      const isCommandError = isToolError && !script.source.includes("tools.apply_patch");
      return first && isCommandError ? [{ call: first, result: error }] : [];
    }
    const running = chunks.filter(({ job }) => job !== undefined && !script.ended.includes(job));
    const sessions = [...new Set(running.flatMap(({ job }) => job ?? []))];
    const started = sessions.filter((session) => !this.jobs.has(session));
    for (const session of started) this.jobs.add({ sessions: [session] });
    if (started.length === 0) {
      const [chunk] = chunks;
      const isOnlyCommand = !script.wasReported && script.unreported.length === 1 && chunks.length === 1;
      return first && chunk && isOnlyCommand && sessions.length === 0 ? [{ call: first, result: chunk }] : [];
    }
    // If the script's text does not show which commands were started, each is read later from its report.
    if (literal.length !== started.length || script.unreported.length !== started.length) return [];
    // A script prints in any order, so with several commands only the reports show which has which session.
    const only = started.length === 1 ? running.findLast(({ job }) => job === started[0]) : undefined;
    return literal.map((call, index) => {
      const job = only?.job ?? `${script.id}-${index}`;
      this.jobs.add({ job, sessions: started, cmd: call.args.cmd });
      return { call: { ...call, call: only ? script.id : job }, result: only ?? { job, running: true } };
    });
  }

  private commandOf(script: Script, cmd: string, earlier: number): CallFields & { args: LiteralCommand } {
    const stated = folderOf(script, cmd, earlier);
    const workdir = this.folders.get(hashJson([cmd, stated ?? ""])) ?? stated;
    return { tool: "exec_command", args: { cmd, ...(workdir && { workdir }) } };
  }

  private add({ call, result }: CallOutcome, script: Script | undefined, start: Moment, end: Moment): void {
    this.run.call({ ...call, batch: script?.batch }, codexToolRole(call.tool), start);
    this.run.result({ ...result, call: call.call }, end);
  }
}
