import type { ToolKind } from "../../../core/events/event.js";
import { type Json, type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { type Call, Conversation, type ModelTurn } from "../conversation.js";
import { endingOf } from "../exit-status.js";
import { asArray, asId, asObject, asObjects, asString, at, contentText } from "../fields.js";
import type { TraceFormat, TraceRecord, TraceSink } from "../format.js";
import { UniqueNames } from "../unique-names.js";

/** The commands that SWE-agent adds to the shell. */
const COMMANDS = new Map<string, ToolKind | undefined>([
  ...["open", "goto", "scroll_up", "scroll_down", "find_file", "search_dir", "search_file", "filemap"].map(
    (name) => [name, "read"] as const,
  ),
  ...["create", "edit", "insert", "str_replace_editor"].map((name) => [name, "write"] as const),
  ["submit", undefined],
]);

/** There are no exit codes, but the agent's own refusals open with fixed words. */
const REFUSAL =
  /^\s*(?:Your proposed edit has introduced new syntax error|Your (?:bash )?command contained syntax errors|No replacement was performed|The command [\s\S]{1,2000}? was cancelled because|EXECUTION TIMED OUT)/;

/** SWE-agent's `.traj`: one task, as a list of command lines and what they printed. */
export const sweAgent: TraceFormat = {
  id: "swe-agent",
  title: "SWE-agent trajectories",
  recognises(value) {
    const steps = at(value, "trajectory");
    if (!Array.isArray(steps)) return false;
    const isStep = (step: JsonObject): boolean => typeof step.action === "string" && "observation" in step;
    return asObjects(steps).some(isStep) || at(value, "info", "exit_status") !== undefined;
  },
  start: () => ({
    open(file, sink) {
      const names = new UniqueNames();
      return {
        read(record) {
          if (Array.isArray(at(record.value, "trajectory")))
            readTrajectory(record, sink, (id) => names.unique(id ?? file.name));
          else sink.problem('a SWE-agent trajectory needs a list called "trajectory"', record.place);
        },
        end: () => {},
      };
    },
  }),
};

function readTrajectory(record: TraceRecord, sink: TraceSink, name: (id: string | undefined) => string): void {
  const { value, placeOf } = record;
  const saved = at(value, "replay_config");
  const config = typeof saved === "string" ? parseEmbeddedJson(saved) : saved;
  const conversation = new Conversation(sink, { runId: () => name(asId(at(config, "problem_statement", "id"))) });
  readOpening(record, conversation);
  const model = asString(at(config, "agent", "model", "name"));
  const steps = asArray(at(value, "trajectory"));
  for (const [index, each] of steps.entries()) {
    const step = asObject(each);
    if (step === undefined) continue;
    const moment = { place: placeOf("trajectory", index) };
    const action = asString(step.action)?.trim();
    const totals = index === steps.length - 1 ? totalsOf(at(value, "info", "model_stats")) : {};
    const text = asString(step.thought ?? step.response);
    // When the agent gives up, it writes the exit status in place of an action.
    const calls = action && !/^exit_\w+$/.test(action) ? [callOf(action)] : [];
    conversation.respond({ text, model, calls, isFinal: false, ...totals }, moment);
    if (action === undefined) conversation.passOver(step, moment);
    if (calls.length === 0) continue;
    const output = asString(step.observation);
    conversation.result({}, { output, ok: REFUSAL.test(output ?? "") ? false : undefined }, moment);
  }
  if (steps.length === 0) conversation.begin(record);
  const exitStatus = asString(at(value, "info", "exit_status"));
  if (exitStatus) conversation.endRun(endingOf(exitStatus));
  else conversation.end();
}

/** `history` repeats the run as a chat. Only its opening is new: the system prompt and the task. */
function readOpening({ value, placeOf }: TraceRecord, conversation: Conversation): void {
  for (const [index, message] of asArray(at(value, "history")).entries()) {
    if (at(message, "is_demo")) continue;
    const role = at(message, "role");
    const text = contentText(at(message, "content"));
    if (role === "system") conversation.addInstructions(text, { place: placeOf("history", index) });
    else if (role === "user") conversation.prompt(text, { place: placeOf("history", index) });
    else break;
  }
}

function callOf(command: string): Call {
  const [, tool = "", subcommand] = /^(\w+)(?:\s+(\w+)?|$)/.exec(command) ?? [];
  if (!COMMANDS.has(tool)) return { tool: "bash", args: { command } };
  const toolKind = tool === "str_replace_editor" && subcommand === "view" ? "read" : COMMANDS.get(tool);
  return { tool, toolKind, args: { input: command.slice(tool.length).trim() } };
}

/** The file has only sums for the whole run, so the last response carries them. Zero means not measured. */
function totalsOf(stats: Json | undefined): ModelTurn {
  return {
    inputTokens: readNumber(at(stats, "tokens_sent")) || undefined,
    outputTokens: readNumber(at(stats, "tokens_received")) || undefined,
    costUsd: readNumber(at(stats, "instance_cost")) || undefined,
  };
}
