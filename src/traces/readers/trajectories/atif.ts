import { cut, excerpt } from "../../../core/events/excerpt.js";
import { type Json, type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { readBoolean, readNumber } from "../../../core/events/spelling.js";
import { keyword } from "../chat-message.js";
import { type Call, Conversation, type ConversationOptions, type Moment } from "../conversation.js";
import { asArray, asId, asObject, asObjects, asString, at, contentText } from "../fields.js";
import type { Place, TraceFormat, TraceSink } from "../format.js";
import type { ResultFields } from "../model-output.js";
import { cacheTokens } from "../model-output.js";
import { optionalTime } from "../optional-time.js";
import { UniqueNames } from "../unique-names.js";
import { callsOf, hasReturnCode, resultOf } from "./mini-swe-agent-messages.js";

type PlaceOf = (key: string, index: number) => Place;

/** The tools by which agents say that they are done. */
const FINISHING_TOOLS = ["finish", "submit", "mark_task_complete"];

/** Harbor's Agent Trajectory Interchange Format. */
export const atif: TraceFormat = {
  id: "atif",
  title: "ATIF trajectories",
  recognises: (value) =>
    /^ATIF/i.test(asString(at(value, "schema_version")) ?? "") ||
    asObjects(at(value, "steps")).some((step) => "step_id" in step && "source" in step && "message" in step),
  start: () => ({
    open(file, sink) {
      const names = new UniqueNames();
      return {
        read({ value, place, placeOf }) {
          if (!Array.isArray(at(value, "steps")))
            return sink.problem('an ATIF trajectory needs a list of "steps"', place);
          const agent = asId(at(value, "agent", "name"));
          const session = cut(asId(at(value, "session_id")) ?? file.name, 120);
          const runId = (turn: number): string => names.unique(`turn-${turn}`);
          new Trajectory(value, placeOf, sink, names, { agent, session, runId }).read();
        },
        end: () => {},
      };
    },
  }),
};

class Trajectory {
  private readonly conversation: Conversation;
  /** The embedded subagents that have not been read yet, by their index. */
  private readonly subagents: Map<number, Json>;
  private readonly subagentIndexes = new Map<Json | undefined, number>();
  private hasBegun = false;
  private finish: { reply?: string } | undefined;

  constructor(
    private readonly document: Json,
    private readonly placeOf: PlaceOf,
    private readonly sink: TraceSink,
    private readonly names: UniqueNames,
    private readonly options: ConversationOptions,
  ) {
    this.conversation = new Conversation(sink, options);
    this.subagents = new Map(asArray(at(document, "subagent_trajectories")).entries());
    for (const [index, subagent] of this.subagents) {
      for (const key of ["session_id", "trajectory_id"]) this.subagentIndexes.set(at(subagent, key), index);
    }
  }

  read(): void {
    for (const [index, value] of asArray(at(this.document, "steps")).entries()) {
      const step = asObject(value);
      // A copied step was counted in the trajectory that it comes from.
      if (step && !readBoolean(step.is_copied_context)) this.readStep(step, this.placeOf("steps", index));
    }
    for (const index of this.subagents.keys()) this.readSubagent(index);
    this.endIfFinished();
    this.conversation.end();
  }

  private readStep(step: JsonObject, place: Place): void {
    const moment = { place, time: optionalTime(step.timestamp) };
    const source = keyword(step.source);
    const text = contentText(step.message);
    if (source === "agent") {
      this.readAgentStep(step, text, moment);
    } else if (source === "user") {
      this.endIfFinished();
      this.conversation.prompt(text, moment);
    } else if (source !== "system") {
      this.sink.warning(`a step with the unknown source "${excerpt(source ?? "", 40)}" was passed over`, place);
    } else if (at(step, "extra", "context_management", "type") === "compaction") {
      this.conversation.note({ type: "compaction" }, moment);
    } else if (!this.hasBegun) {
      // Later system steps are notices from the harness, and no new system prompt.
      this.conversation.addInstructions(text, moment);
    }
    const isRead =
      source === "system" || (source === "agent" && (asArray(step.tool_calls).length > 0 || step.observation));
    if (!isRead) this.conversation.passOver(step, moment);
    this.hasBegun ||= source !== "system";
  }

  private readAgentStep(step: JsonObject, text: string | undefined, moment: Moment): void {
    const results = asObjects(at(step, "observation", "results"));
    const plan = asArray(step.tool_calls).length === 0 ? parseEmbeddedJson(text ?? "") : undefined;
    const calls = [
      ...asObjects(step.tool_calls).map(toolCall),
      ...asObjects(at(plan, "commands")).flatMap(typedCommand),
    ];
    // A code block counts as a command only if the step has a result.
    if (calls.length === 0 && results.length > 0) calls.push(...callsOf({}, text ?? ""));
    const turn = {
      text,
      reasoning: asString(step.reasoning_content),
      model: asString(step.model_name ?? at(this.document, "agent", "model_name")),
      inputTokens: readNumber(at(step, "metrics", "prompt_tokens")),
      ...cacheTokens(at(step, "metrics", "cached_tokens"), at(step, "metrics", "extra", "cache_creation_input_tokens")),
      outputTokens: readNumber(at(step, "metrics", "completion_tokens")),
      costUsd: readNumber(at(step, "metrics", "cost_usd")),
      calls,
      isFinal: calls.length === 0 && results.length === 0,
    };
    this.conversation.respond(turn, moment);
    for (const ref of results.flatMap((result) => asObjects(result.subagent_trajectory_ref))) this.readReferred(ref);
    this.readResults(calls, results, moment);
    const finishing = calls.find((call) => FINISHING_TOOLS.includes(call.tool));
    const reply = asString(at(finishing?.args as Json, "message"));
    this.finish = finishing || at(plan, "task_complete") === true ? { reply } : undefined;
  }

  private readResults(calls: Call[], results: JsonObject[], moment: Moment): void {
    const named = results.filter((result) => asId(result.source_call_id) !== undefined);
    const unnamed = results.filter((result) => asId(result.source_call_id) === undefined);
    for (const result of named) this.conversation.result({ id: asId(result.source_call_id) }, outputOf(result), moment);
    const unanswered = calls.length - named.length;
    if (unnamed.length === 0) return;
    // One terminal screen may cover several commands. It is the last one's output, and the others' is unknown.
    for (let index = Math.min(0, unnamed.length - unanswered), left = unanswered; left > 0; index++, left--) {
      this.conversation.result({}, outputOf(unnamed[index]), moment);
    }
  }

  private readReferred(ref: JsonObject): void {
    const index = this.subagentIndexes.get(ref.trajectory_id ?? ref.session_id);
    if (index !== undefined && this.subagents.has(index)) this.readSubagent(index);
  }

  private readSubagent(index: number): void {
    const document = this.subagents.get(index) ?? null;
    this.subagents.delete(index);
    const { line, path: outer = `subagent_trajectories[${index}]` } = this.placeOf("subagent_trajectories", index);
    const placeOf: PlaceOf = (key, inner) => ({ line, path: `${outer}.${key}[${inner}]` });
    const name = asId(at(document, "agent", "name")) ?? "subagent";
    // Run ids are unique within an agent, so a child keeps its parent's agent and is named after its own.
    const options = { ...this.options, parent: this.conversation.runId, runId: () => this.names.unique(name) };
    new Trajectory(document, placeOf, this.sink, this.names, options).read();
  }

  private endIfFinished(): void {
    if (this.finish) this.conversation.endRun(this.finish);
    this.finish = undefined;
  }
}

function toolCall(call: JsonObject): Call {
  return { id: asId(call.tool_call_id), tool: asId(call.function_name) ?? "unknown", args: call.arguments };
}

/** In its raw mode, Terminus writes its commands into the message, instead of as calls to `bash_command`. */
function typedCommand(command: JsonObject): Call[] {
  return typeof command.keystrokes === "string" ? [{ tool: "bash_command", args: command }] : [];
}

function outputOf(result: JsonObject | undefined): ResultFields {
  const text = contentText(result?.content);
  if (text !== undefined && hasReturnCode(text)) return resultOf({}, text);
  return { output: text ?? result?.content ?? undefined };
}
