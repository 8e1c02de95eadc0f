import type { Json } from "../../events/json.js";
import { slide } from "../../facts/bounded.js";
import { at } from "../fields.js";
import type { CallFields, ResultFields } from "../model-output.js";
import { type CallOutcome, commandsIn, makersOf, readScriptAnswer, SCRIPT_TOOL, scriptAsCall } from "./codex-script.js";
import { codexToolRole } from "./codex-tools.js";
import type { Moment } from "./run-outlet.js";
import type { TranscriptRun } from "./transcript-run.js";

interface Script {
  call: CallFields;
  source: string;
  moment: Moment;
  /** The call whose answer is the script's next: its own, or a `wait` for it. */
  answeredBy?: string;
  cell?: string;
  commands: ReturnType<typeof commandsIn>;
  /** The commands that have been reported, and whether any call has. */
  ran: Set<Json | undefined>;
  wasReported: boolean;
}

const MAX_SCRIPTS = 200;

/** Gives a run the calls that its scripts made, in place of the scripts. All of one script's are one attempt. */
export class ScriptCalls {
  private readonly scripts: Script[] = [];

  constructor(readonly run: TranscriptRun) {}

  /** Whether the call is a script or awaits one, and so is taken care of here. */
  takes(call: CallFields, moment: Moment): boolean {
    if (call.tool === SCRIPT_TOOL && typeof call.args === "string") {
      const script = {
        call: { ...call, batch: this.run.batch },
        source: call.args,
        moment,
        commands: commandsIn(call.args),
      };
      slide(
        this.scripts,
        { ...script, answeredBy: call.call, ran: new Set<Json | undefined>(), wasReported: false },
        MAX_SCRIPTS,
      );
      return true;
    }
    const cell = call.tool === "wait" ? at(call.args as Json, "cell_id") : undefined;
    const awaited = cell === undefined ? undefined : this.scripts.find((script) => script.cell === cell);
    if (awaited) awaited.answeredBy = call.call;
    return awaited !== undefined;
  }

  /** A call that the rollout reports, though the model did not make it itself. */
  report({ call, result }: CallOutcome, startedAt: number | undefined, moment: Moment): void {
    const command = at(call.args as Json, "cmd");
    const makers = makersOf(this.scripts, call.tool, command);
    for (const maker of makers) {
      maker.ran.add(command);
      maker.wasReported = true;
    }
    const script = makers.at(-1);
    const args = script?.commands.find(({ cmd }) => cmd === command) ?? call.args;
    const start = { ...moment, time: startedAt ?? moment.time };
    this.add({ call: { ...call, args, batch: script?.call.batch }, result }, start, moment);
  }

  /** Undefined unless the output answers a script. Then it gives what is known of the script's last call. */
  answer({ call: id, output }: ResultFields, moment: Moment): ResultFields | undefined {
    const script = this.scripts.find(({ answeredBy }) => answeredBy === id);
    if (script === undefined) return undefined;
    const answer = readScriptAnswer(output);
    script.cell = answer.cell;
    if (answer.cell !== undefined) return {};
    this.scripts.splice(this.scripts.indexOf(script), 1);

    // A command that was refused, or that still runs, has no report. Neither has any in an older rollout.
    const { error, isToolError, chunks } = answer;
    const args = script.commands.find(({ cmd }) => !script.ran.has(cmd));
    const isOnlyCommand = !script.wasReported && script.commands.length === 1 && chunks.length === 1;
    const chunk = chunks.find(({ running }) => running || isOnlyCommand);
    const isCommandError = isToolError && !script.source.includes("tools.apply_patch");
    const result = error ? (isCommandError ? error : undefined) : chunk;
    if (script.wasReported && !error && !(args && result)) return {};
    const rest =
      args && result ? { call: { tool: "exec_command", args }, result } : scriptAsCall(script.source, answer);
    this.add({ call: { ...script.call, ...rest.call }, result: rest.result }, script.moment, moment);
    return rest.result;
  }

  /** A script that was never answered stays an open call. */
  end(): void {
    for (const { call, cell, moment } of this.scripts.splice(0))
      if (cell === undefined) this.run.call(call, {}, moment);
  }

  private add({ call, result }: CallOutcome, start: Moment, end: Moment): void {
    this.run.call(call, codexToolRole(call.tool), start);
    this.run.result({ ...result, call: call.call }, end);
  }
}
