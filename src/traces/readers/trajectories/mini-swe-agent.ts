import { cut, excerpt } from "../../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { chatResponse, keyword } from "../chat-message.js";
import { Conversation, type ModelTurn, type Moment } from "../conversation.js";
import { endingOf } from "../exit-status.js";
import { asArray, asId, asObject, asObjects, asString, at, contentText } from "../fields.js";
import type { Place, TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { opensArray } from "../input/record.js";
import { optionalTime } from "../optional-time.js";
import { UniqueNames } from "../unique-names.js";
import { callsOf, extraOf, hasReturnCode, isFormatError, isSubmission, resultOf } from "./mini-swe-agent-messages.js";

/** mini-swe-agent's `.traj.json`: one task, as chat messages whose only tool is a shell. */
export const miniSweAgent: TraceFormat = {
  id: "mini-swe-agent",
  title: "mini-swe-agent trajectories",
  recognises: (value) =>
    !!asString(at(value, "trajectory_format"))?.startsWith("mini-swe-agent") ||
    at(value, "info", "mini_version") !== undefined ||
    isOwnMessage(value) ||
    asArray(at(value, "messages")).some(isOwnMessage),
  start: () => ({ open: openFile }),
};

function isOwnMessage(value: Json): boolean {
  const role = keyword(at(value, "role"));
  if (role === undefined) return false;
  const text = contentText(at(value, "content")) ?? "";
  if (role !== "assistant") return hasReturnCode(text) || at(value, "extra", "returncode") !== undefined;
  return Array.isArray(at(value, "extra", "actions")) || text.includes("```mswea_bash_command\n");
}

function openFile(file: TraceFile, sink: TraceSink): TraceReader {
  const names = new UniqueNames();
  const start = (id: string | undefined): Trajectory => new Trajectory(sink, names.unique(id ?? file.name));
  /** The trajectory of a file that is a bare list of messages. */
  let bare: Trajectory | undefined;
  const end = (): void => {
    bare?.end(undefined);
    bare = undefined;
  };
  const read = (record: TraceRecord): void => {
    const messages = at(record.value, "messages");
    if (Array.isArray(messages) || opensArray(record)) end();
    if (Array.isArray(messages)) {
      const trajectory = start(asId(at(record.value, "instance_id")));
      for (const [index, message] of messages.entries()) trajectory.read(message, record.placeOf("messages", index));
      trajectory.end(asString(at(record.value, "info", "exit_status")));
    } else {
      bare ??= start(undefined);
      bare.read(record.value, record.place);
    }
  };
  return { read, end };
}

class Trajectory {
  private readonly conversation: Conversation;
  /** Messages before the first response wait for it, since only it shows whether the file has times. */
  private opening: { role: "system" | "user"; text: string; place: Place }[] | undefined = [];
  /** A response waits for the next message, which shows whether its commands were run. */
  private held: { turn: ModelTurn; moment: Moment } | undefined;
  private unanswered = 0;
  private isSubmitting = false;
  private exitStatus: string | undefined;
  private moment: Moment = { place: {} };

  constructor(
    private readonly sink: TraceSink,
    run: string,
  ) {
    this.conversation = new Conversation(sink, { runId: () => run });
  }

  read(value: Json, place: Place): void {
    const message = asObject(value);
    if (message === undefined) return;
    const role = roleOf(message);
    const text = textOf(message);
    // `response.created` is left out: it tells when the model was asked, and not when anything happened.
    const time = optionalTime(extraOf(message)?.timestamp ?? message.timestamp) ?? this.moment.time;
    this.moment = { place, time };
    if (this.opening && (role === "system" || role === "user") && !isFormatError(message, text)) {
      this.opening.push({ role, text, place });
    } else if (role === "assistant") this.readResponse(message, text);
    else if (role === "user" || role === "tool") this.readObservation(message, text);
    else if (role === "exit") this.readExit(message, text);
    else if (role === "system") this.conversation.addInstructions(text, this.moment);
    else this.sink.warning(`a message with the unknown role "${excerpt(role ?? "", 40)}" was passed over`, place);
    const isRead = role === "tool" || (role === "assistant" && (this.held?.turn.calls?.length || extraOf(message)));
    if (!isRead && !(role === "user" && extraOf(message))) this.conversation.passOver(message, this.moment);
  }

  end(exitStatus: string | undefined): void {
    this.release(true);
    const status = exitStatus || this.exitStatus;
    if (status) this.conversation.endRun(endingOf(status), this.moment);
    else this.conversation.end();
  }

  private readResponse(message: JsonObject, text: string): void {
    this.release(true);
    const turn = chatResponse(message, extraOf(message)?.response ?? message);
    turn.text = text;
    turn.costUsd = readNumber(extraOf(message)?.cost) ?? turn.costUsd;
    turn.calls = callsOf(message, text);
    turn.isFinal = false;
    this.held = { turn, moment: this.moment };
  }

  private readObservation(message: JsonObject, text: string): void {
    const hasRun = hasReturnCode(text) || extraOf(message)?.returncode !== undefined;
    const shownCalls = this.held?.turn.calls;
    // A custom prompt may ask for commands in a form that is not known here. The call was made all the same.
    if (hasRun && shownCalls?.length === 0) shownCalls.push({ tool: "bash" });
    const isRefused = shownCalls?.length === 0 || isFormatError(message, text);
    this.release(!isRefused);
    const isFromPerson = /^User(?:Interruption|NewTask)$/.test(asString(extraOf(message)?.interrupt_type) ?? "");
    if (isRefused) {
      this.conversation.note({ type: "error", message: cut(text.trim(), 300) }, this.moment);
    } else if (this.unanswered > 0 && !isFromPerson) {
      const result = resultOf(message, text);
      // The agent ends on a submission, so its output is the one that comes without a return code.
      const isSubmitted = this.isSubmitting && result.exitCode === undefined && result.ok !== false && !result.blocked;
      this.exitStatus = isSubmitted ? "Submitted" : undefined;
      this.unanswered--;
      const id = asId(message.tool_call_id ?? message.call_id);
      this.conversation.result({ id }, isSubmitted ? { ...result, ok: true } : result, this.moment);
    } else if (text.trim() !== "" && !hasRun) {
      this.conversation.note({ type: "user_message", text }, this.moment);
    }
  }

  private readExit(message: JsonObject, text: string): void {
    this.release(true);
    this.exitStatus = asString(extraOf(message)?.exit_status);
    if (this.isSubmitting && this.unanswered > 0 && keyword(this.exitStatus) === "submitted") {
      this.conversation.result({}, { output: text, ok: true }, this.moment);
    }
  }

  private release(wasRun: boolean): void {
    for (const { role, text, place } of this.opening ?? []) {
      this.conversation[role === "system" ? "addInstructions" : "prompt"](text, { place, time: this.moment.time });
    }
    if (this.opening?.length) this.conversation.begin(this.moment);
    this.opening = undefined;
    if (this.held === undefined) return;
    const { turn, moment } = this.held;
    if (!wasRun) turn.calls = [];
    const { calls = [] } = turn;
    this.conversation.respond(turn, moment);
    this.unanswered = calls.length;
    this.isSubmitting = calls.some(isSubmission);
    this.held = undefined;
  }
}

/** With the Responses API, the agent stores whole responses and output items in place of messages. */
function roleOf(message: JsonObject): string | undefined {
  if (message.object === "response") return "assistant";
  return message.type === "function_call_output" ? "tool" : keyword(message.role);
}

function textOf(message: JsonObject): string {
  const parts =
    message.object === "response" ? asObjects(message.output).flatMap((item) => asArray(item.content)) : message.output;
  return contentText(message.content ?? parts) ?? "";
}
