import type { Json } from "../../../core/events/json.js";
import { remember, slide } from "../../../core/facts/bounded.js";
import { hashJson } from "../../../core/facts/hash.js";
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
import { commandsIn, folderOf, makersOf, type SpelledCommand } from "./codex-script-source.js";
import { codexToolRole } from "./codex-tools.js";
import type { Moment } from "./run-outlet.js";
import type { TranscriptRun } from "./transcript-run.js";

interface Script {
  id?: string;
  source: string;
  moment: Moment;
  batch?: string;
  /** The call whose answer is the script's next: its own, or a `wait` for it. */
  answeredBy?: string;
  cell?: string;
  unreported: SpelledCommand[];
  /** The sessions of the commands that have been reported, and whether any call has. */
  ended: (string | undefined)[];
  wasReported: boolean;
}

const MAX_SCRIPTS = 200;

/** Gives a run the calls that its scripts made, in place of the scripts. All of one script's are one attempt. */
export class ScriptCalls {
  private readonly scripts: Script[] = [];
  private patchedAt = 0;
  /** Where a command ran, by what its script tells of it. One that is refused later has no report to say so. */
  private readonly folders = new Map<string, string | undefined>();

  constructor(
    readonly run: TranscriptRun,
    private readonly jobs: CodexJobs,
  ) {}

  /** Whether the call is a script or awaits one, and so is taken care of here. */
  takes(call: CallFields, moment: Moment): boolean {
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

  /** A call that the rollout reports, though the model did not make it itself. */
  report(outcome: CallOutcome, session: string | undefined, start: Moment, end: Moment): void {
    const { tool, args } = outcome.call;
    const [cmd, workdir] = ["cmd", "workdir"].map((name) => asString(at(args as Json, name)));
    // A command that has outlived its script is no work of those that run now.
    const isLate = this.jobs.has(session);
    // It would be read as following a patch that it began before.
    if (isLate && (start.time ?? 0) < this.patchedAt) return;
    if (tool === "apply_patch") this.patchedAt = end.time ?? 0;
    const makers = isLate ? [] : makersOf(this.scripts, tool, cmd);
    for (const maker of makers) {
      maker.wasReported = true;
      if (cmd === undefined) continue;
      remember(this.folders, hashJson([cmd, folderOf(maker, cmd, maker.ended.length) ?? ""]), workdir, MAX_SCRIPTS);
      maker.ended.push(session);
      const alike = maker.unreported.filter((each) => each.cmd === cmd);
      const ran = alike.find((each) => each.workdir === workdir) ?? alike[0];
      maker.unreported = maker.unreported.filter((each) => each !== ran);
    }
    this.add(outcome, makers.at(-1), start, end);
  }

  /** Whether the output answers a script, and so is taken care of here. */
  answers({ call: id, output }: ResultFields, moment: Moment): boolean {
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

  /** A command that was refused, or that still runs, has no report. Neither has any in an older rollout. */
  private unreportedCalls(script: Script, { error, isToolError, chunks }: ScriptAnswer): CallOutcome[] {
    const spelled = script.unreported.flatMap(({ cmd }, index) =>
      cmd === undefined ? [] : [this.commandOf(script, cmd, script.ended.length + index)],
    );
    const [first] = spelled;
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
    // Otherwise the text does not tell which commands were started, and each is read when it is reported.
    if (spelled.length !== started.length || script.unreported.length !== started.length) return [];
    // A script prints in any order, so of several commands only the report tells which has which session.
    const only = started.length === 1 ? running.findLast(({ job }) => job === started[0]) : undefined;
    return spelled.map((call, index) => {
      const job = only?.job ?? `${script.id}-${index}`;
      this.jobs.add({ job, sessions: started, cmd: call.args.cmd });
      return { call: { ...call, call: only ? script.id : job }, result: only ?? { job, running: true } };
    });
  }

  private commandOf(script: Script, cmd: string, earlier: number): CallFields & { args: SpelledCommand } {
    const told = folderOf(script, cmd, earlier);
    const workdir = this.folders.get(hashJson([cmd, told ?? ""])) ?? told;
    return { tool: "exec_command", args: { cmd, ...(workdir && { workdir }) } };
  }

  private add({ call, result }: CallOutcome, script: Script | undefined, start: Moment, end: Moment): void {
    this.run.call({ ...call, batch: script?.batch }, codexToolRole(call.tool), start);
    this.run.result({ ...result, call: call.call }, end);
  }
}
