import { cut, excerpt } from "../events/excerpt.js";
import type { Json, JsonObject } from "../events/json.js";
import { readNumber } from "../events/spelling.js";
import { chatCalls, chatResponse, keyword } from "./chat-message.js";
import { Conversation, type Moment } from "./conversation.js";
import { asArray, asId, asObject, asString, at, contentText } from "./fields.js";
import type { Place, TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "./format.js";
import { opensArray } from "./input/record.js";
import { optionalTime } from "./optional-time.js";

const ROLES = ["system", "developer", "user", "assistant", "tool", "function"];

/** OpenAI Chat Completions messages, as most frameworks and providers write them. */
export const openaiChat: TraceFormat = {
  id: "openai-chat",
  title: "OpenAI chat messages",
  recognises: (value) => isMessage(value) || !!listIn(value)?.messages.some(isMessage) || !!completionIn(value),
  start: () => ({ open: (file, sink) => new ChatReader(file, sink) }),
};

class ChatReader implements TraceReader {
  private conversation: Conversation | undefined;
  private conversations = 0;
  /** The previous record's messages, and how many were read, its response included. */
  private previous: { messages: Json[]; read: number } | undefined;

  constructor(
    private readonly file: TraceFile,
    private readonly sink: TraceSink,
  ) {}

  read(record: TraceRecord): void {
    const { value, place } = record;
    const list = listIn(value);
    const completion = completionIn(value);
    if (list) {
      this.readList(record, list, completion);
    } else if (completion) {
      // Responses that were logged without their prompts: each final answer ends a run.
      if (this.conversation?.isAnswered) this.conversation.endRun();
      this.readCompletion(completion, value, place);
    } else {
      if (opensArray(record) || this.previous) this.end();
      this.readMessage(value, place);
    }
  }

  end(): void {
    this.conversation?.end();
    this.conversation = this.previous = undefined;
  }

  private readList(record: TraceRecord, { key, messages, holder }: MessageList, completion?: JsonObject): void {
    const alreadyRead = this.repeatedCount(messages);
    if (alreadyRead === 0) this.end();
    this.current(record.value);
    for (let index = alreadyRead; index < messages.length; index++) {
      this.readMessage(messages[index] ?? null, record.placeOf(key, index));
    }
    if (completion) this.readCompletion(completion, holder, record.place);
    this.previous = { messages, read: messages.length + (completion ? 1 : 0) };
  }

  /** A log of requests repeats the whole history on each line, and only what is new must count. */
  private repeatedCount(messages: Json[]): number {
    const { previous } = this;
    if (previous === undefined || messages.length <= previous.messages.length) return 0;
    const repeats = previous.messages.every((each, index) => JSON.stringify(each) === JSON.stringify(messages[index]));
    return repeats ? previous.read : 0;
  }

  private readCompletion(completion: JsonObject, request: Json, place: Place): void {
    const message = asObject(at(asArray(completion.choices)[0], "message")) ?? {};
    const maxTokens = readNumber(at(request, "max_completion_tokens") ?? at(request, "max_tokens"));
    this.respond(message, { place }, completion, maxTokens);
  }

  private readMessage(value: Json, place: Place): void {
    if (value === null) return;
    const message = asObject(value) ?? {};
    const role = keyword(message.role);
    const moment = { place, time: optionalTime(message.timestamp) };
    const text = contentText(message.content);
    if (role === "system" || role === "developer") this.current().instruct(text, moment);
    else if (role === "user") this.current().prompt(text, moment);
    else if (role === "assistant") this.respond(message, moment);
    else if (role === "tool" || role === "function") {
      const call = { id: asId(message.tool_call_id), tool: asString(message.name) };
      this.current().result(call, { output: text ?? message.content }, moment);
    } else {
      const which = role === undefined ? 'without a "role"' : `with the unknown role "${excerpt(role, 40)}"`;
      this.sink.warning(`a message ${which} was passed over`, place);
    }
  }

  private respond(message: JsonObject, moment: Moment, completion?: JsonObject, maxTokens?: number): void {
    const turn = chatResponse(message, completion);
    turn.calls = chatCalls(message);
    turn.maxTokens = maxTokens;
    // Null content is normal beside calls or audio. Alone, it is an answer with nothing in it.
    if (message.content === null && turn.calls.length === 0 && !message.audio) turn.text ??= "";
    this.current().respond(turn, moment);
  }

  private current(document?: Json): Conversation {
    if (this.conversation) return this.conversation;
    const number = ++this.conversations;
    const named = asId(at(document, "session_id") ?? at(document, "conversation_id"));
    this.conversation = new Conversation(this.sink, {
      session: cut(named ?? this.file.name, 120) + (named === undefined && number > 1 ? `#${number}` : ""),
      runId: (turn) => (number === 1 ? `turn-${turn}` : `chat-${number}-turn-${turn}`),
    });
    return this.conversation;
  }
}

interface MessageList {
  /** The way to the messages within the record. */
  key: string;
  messages: Json[];
  holder: Json;
}

function isMessage(value: Json): boolean {
  const message = asObject(value);
  if (message === undefined || !ROLES.includes(keyword(message.role) ?? "")) return false;
  return "content" in message || "tool_calls" in message || "function_call" in message;
}

/** Request logs keep the messages under `request`, and Batch API files under `body`. */
function listIn(value: Json): MessageList | undefined {
  if (Array.isArray(value)) return { key: "", messages: value, holder: value };
  for (const way of [[], ["request"], ["body"]]) {
    const holder = at(value, ...way) ?? null;
    const messages = at(holder, "messages");
    if (Array.isArray(messages)) return { key: [...way, "messages"].join("."), messages, holder };
  }
  return undefined;
}

function completionIn(value: Json): JsonObject | undefined {
  return [value, at(value, "response"), at(value, "response", "body")]
    .map(asObject)
    .find((each) => asObject(at(asArray(each?.choices)[0], "message")));
}
