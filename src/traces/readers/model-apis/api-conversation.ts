import type { Json, JsonObject } from "../../../core/events/json.js";
import type { Conversation, ModelTurn, Moment } from "../conversation.js";
import { addWords, type OutputPiece, type ResponseFields, type ResultFields } from "../model-output.js";
import { findToolUse } from "../unread-tools.js";

/** A part of a message or item, in terms that the model APIs share. */
export type Entry =
  | { kind: "instructions" | "prompt"; text: string | undefined }
  | { kind: "model"; piece: OutputPiece; isInterim?: boolean }
  /** A whole response, for an API in which one message is always one. */
  | { kind: "turn"; turn: ModelTurn }
  | { kind: "result"; result: ResultFields; tool?: string }
  /** What looks like a tool call or result, in a form that is not known. */
  | { kind: "unread"; value: JsonObject }
  /** A user's message with nothing in it. Logs that keep only text have one in the place of each result. */
  | { kind: "blank" }
  | { kind: "unknown"; warning: string }
  | { kind: "compaction" };

export interface ApiResponse {
  id?: string;
  previousId?: string;
  time?: number;
  entries: Entry[];
  fields: ResponseFields;
  /** Whether the model has more to say, or the response is not ready yet. */
  isUnfinished?: boolean;
  error?: string;
}

interface PartialResponse {
  moment: Moment;
  pieces: OutputPiece[];
  isInterim?: boolean;
}

/** The entry for a part of a message that the dialect does not understand, if that part holds a call or a result. */
export function unreadIn(part: Json): Entry[] {
  const value = findToolUse(part);
  return value ? [{ kind: "unread", value }] : [];
}

/** Feeds entries to a conversation, and merges the model's consecutive entries into one response. */
export class ApiConversation {
  private partial?: PartialResponse;
  private instructions?: string;
  /** A failed request ends the run only if no retry succeeds. */
  private failure?: { error: string; moment: Moment };

  constructor(private readonly conversation: Conversation) {}

  /** Every request repeats the system prompt, so it is recorded only when it changes. */
  setInstructions(text: string | undefined, moment: Moment): void {
    if (text !== this.instructions) this.conversation.addInstructions(text, moment);
    this.instructions = text ?? this.instructions;
  }

  read(entry: Entry, moment: Moment): void {
    if (entry.kind === "model") {
      this.partial ??= { moment, pieces: [] };
      this.partial.pieces.push(entry.piece);
      this.partial.isInterim = entry.isInterim;
      return;
    }
    this.flush();
    if (entry.kind === "result") {
      this.conversation.requireCall(moment);
      this.answer(entry.result, moment, entry.tool);
    } else if (entry.kind === "turn") {
      this.failure = undefined;
      this.conversation.respond(entry.turn, moment);
    } else if (entry.kind === "compaction") {
      this.conversation.note({ type: "compaction" }, moment);
    } else if (entry.kind === "unread") {
      this.conversation.passOver(entry.value, moment);
    } else if (entry.kind === "blank") {
      this.conversation.gap(moment);
    } else if (entry.kind === "instructions") {
      this.conversation.addInstructions(entry.text, moment);
    } else if (entry.kind === "prompt") {
      this.endIfFailed();
      this.conversation.prompt(entry.text, moment);
    }
  }

  readResponse({ entries, fields, isUnfinished, error }: ApiResponse, moment: Moment): void {
    this.flush();
    // In a log of responses alone, no prompt marks the start of the next run.
    if (this.conversation.isAnswered) this.conversation.endRun();
    if (error !== undefined) {
      this.conversation.note({ type: "error", message: error }, moment);
      this.failure = { error, moment };
      return;
    }
    const [whole] = entries;
    if (whole?.kind === "turn") {
      this.read({ kind: "turn", turn: { ...whole.turn, ...fields } }, moment);
    } else {
      for (const entry of entries) if (entry.kind === "compaction") this.read(entry, moment);
      const fromModel = entries.filter((entry) => entry.kind === "model");
      const pieces = fromModel.map(({ piece }) => piece);
      this.respond({ moment, pieces, isInterim: isUnfinished || fromModel.at(-1)?.isInterim }, fields);
    }
    for (const entry of entries) if (entry.kind === "unread") this.read(entry, moment);
  }

  end(): void {
    this.flush();
    this.endIfFailed();
    this.conversation.end();
  }

  private flush(): void {
    if (this.partial) this.respond(this.partial);
    this.partial = undefined;
  }

  /** Only a whole response has `fields`. Without them, the pieces come from a list that may break off anywhere. */
  private respond({ moment, pieces, isInterim }: PartialResponse, fields?: ResponseFields): void {
    const response = { ...fields };
    for (const piece of pieces) addWords(response, piece);
    const calls = pieces.flatMap(({ call }) => (call ? { id: call.call, tool: call.tool, args: call.args } : []));
    const results = pieces.flatMap(({ result }) => result ?? []);
    const isWhole = fields !== undefined || pieces.at(-1)?.text !== undefined;
    const isFinal = isWhole && !isInterim && calls.length <= results.length;
    this.failure = undefined;
    this.conversation.respond(
      { ...response, text: response.text ?? (isFinal ? "" : undefined), calls, isFinal },
      moment,
    );
    for (const result of results) this.answer(result, moment);
  }

  private answer({ call, ...result }: ResultFields, moment: Moment, tool?: string): void {
    this.conversation.result({ id: call, tool }, result, moment);
  }

  private endIfFailed(): void {
    if (this.failure) this.conversation.endRun({ status: "error", error: this.failure.error }, this.failure.moment);
    this.failure = undefined;
  }
}
