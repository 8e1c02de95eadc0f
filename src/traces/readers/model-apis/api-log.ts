import { cut } from "../../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { parseTime } from "../../../core/events/time.js";
import { Conversation } from "../conversation.js";
import { asId, asObject, at } from "../fields.js";
import type { Place, TraceFile, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { opensArray } from "../input/record.js";
import { SeenRecords } from "../seen-records.js";
import { ApiConversation, type ApiResponse, type Entry } from "./api-conversation.js";
import { digestsOf, isFromModel, isRetry, openingInstructions } from "./request-history.js";

export interface ApiRequest {
  /** The field that holds `items`. */
  key: string;
  items: Json[];
  instructions?: string;
  maxTokens?: number;
  /** The response that this request follows, where the provider keeps the history. */
  previousId?: string;
}

/** What sets one model API apart from another. */
export interface ApiDialect {
  readRequest(body: JsonObject): ApiRequest | undefined;
  readResponse(body: JsonObject): ApiResponse | undefined;
  readItem(item: JsonObject): Entry[];
  /** Data sets are kept in this form, so a bare list in a file without responses is taken for no request. */
  savesConversations?: boolean;
}

/** Logs keep a request or a response bare, or under one of these, as batch files do. */
const REQUEST_WAYS = [[], ["request"], ["request", "body"], ["body"], ["params"]];
const RESPONSE_WAYS = [[], ["response"], ["response", "body"], ["result", "message"]];

/** How many conversations a log may interleave. */
const MAX_CONVERSATIONS = 64;

interface Logged {
  conversation: ApiConversation;
  /** Stands for the items of its latest request. */
  digest?: string | (() => string | undefined);
  maxTokens?: number;
  /** Set once the latest request's response has been read. */
  response?: { id?: string };
}

export function requestIn(value: Json, dialect: ApiDialect): ApiRequest | undefined {
  if (Array.isArray(value)) return { key: "", items: value };
  for (const way of REQUEST_WAYS) {
    const request = dialect.readRequest(asObject(at(value, ...way)) ?? {});
    if (request) return { ...request, key: [...way, request.key].join(".") };
  }
  return undefined;
}

export function responseIn(value: Json, dialect: ApiDialect): ApiResponse | undefined {
  return RESPONSE_WAYS.map((way) => dialect.readResponse(asObject(at(value, ...way)) ?? {})).find(Boolean);
}

/** Reads requests, responses and bare items. Each request repeats its history, of which only what is new counts. */
export class ApiLogReader implements TraceReader {
  /** The one that spoke last is last. */
  private readonly active: Logged[] = [];
  private readonly seenOpenings = new SeenRecords();
  private conversations = 0;
  private holdsResponses = false;

  constructor(
    private readonly dialect: ApiDialect,
    private readonly file: TraceFile,
    private readonly sink: TraceSink,
  ) {}

  read(record: TraceRecord): void {
    const { value, place } = record;
    const request = requestIn(value, this.dialect);
    const response = responseIn(value, this.dialect);
    const time = parseTime(at(value, "timestamp")) ?? response?.time;
    if (response) this.holdsResponses = true;
    if (request) this.readRequest(request, record, time);
    else if (opensArray(record) && !response) this.end();
    if (response) {
      this.readResponse(response, request ? undefined : this.answeredBy(response.previousId), place, time);
    } else if (!request) {
      this.feed(this.active.at(-1) ?? this.open(), this.entriesOf(value), place, time);
    }
  }

  end(): void {
    for (const { conversation } of this.active.splice(0)) conversation.end();
  }

  private readRequest(request: ApiRequest, { value, place, placeOf }: TraceRecord, loggedAt?: number): void {
    const items = request.items.map((item) => this.entriesOf(item));
    const opening = openingInstructions(items);
    // Saved conversations that open alike, such as the trials of one task, share no history.
    const isSaved = this.dialect.savesConversations === true && !this.holdsResponses && !request.key.includes(".");
    const digestAll = (): string[] => digestsOf(items, opening.length, request.previousId);
    // Most files hold one saved conversation, which needs no digest unless another follows.
    const isAlone = isSaved && this.active.length === 0;
    const digests = isAlone ? [] : digestAll();
    const time = isSaved ? undefined : loggedAt;
    const timeOf = (index: number): number | undefined => parseTime(at(request.items[index], "timestamp")) ?? time;
    const repeated = this.repeatedHistory(items, digests, isSaved);
    const logged = this.bringForward(repeated?.logged ?? this.answeredBy(request.previousId) ?? this.open(value));
    const shared = isSaved ? 0 : this.sharedHistory(items, digests);
    let next = Math.max(repeated?.length ?? 0, shared, opening.length);
    const isResponseRead = repeated ? logged.response !== undefined : shared > 0 && this.holdsResponses;
    if (isResponseRead) while (items[next]?.every(isFromModel)) next++;
    const instructions = [request.instructions, ...opening].filter((text) => text !== undefined);
    logged.conversation.setInstructions(
      instructions.length > 0 ? instructions.join("\n\n") : undefined,
      opening.length > 0 ? { place: placeOf(request.key, 0), time: timeOf(0) } : { place, time },
    );
    for (const [index, entries] of items.entries()) {
      if (index >= next) this.feed(logged, entries, placeOf(request.key, index), timeOf(index));
    }
    const digest = isAlone ? () => digestAll().at(-1) : digests.at(-1);
    Object.assign(logged, { digest, maxTokens: request.maxTokens, response: undefined });
  }

  private entriesOf(item: Json): Entry[] {
    return item === null ? [] : this.dialect.readItem(asObject(item) ?? {});
  }

  private feed({ conversation }: Logged, entries: Entry[], place: Place, time: number | undefined): void {
    for (const entry of entries) {
      if (entry.kind === "unread") this.sink.warning(entry.warning, place);
      else conversation.read(entry, { place, time });
    }
  }

  private readResponse(response: ApiResponse, follows: Logged | undefined, place: Place, time?: number): void {
    const logged = this.bringForward(follows ?? this.active.at(-1) ?? this.open());
    const fields = { ...response.fields, maxTokens: response.fields.maxTokens ?? logged.maxTokens };
    logged.conversation.readResponse({ ...response, fields }, { place, time });
    if (response.error === undefined) logged.response = { id: response.id };
  }

  /**
   * How many items a request shares with any earlier one, as a branch of a conversation does. A prompt in common
   * is no shared history, and a list that ends with the model's answer is a saved conversation, not a request.
   */
  private sharedHistory(items: Entry[][], digests: string[]): number {
    if (items.at(-1)?.some(isFromModel)) return 0;
    const length = digests.map((digest) => this.seenOpenings.isNew(digest)).lastIndexOf(false) + 1;
    return items.slice(0, length).some((entries) => entries.some(isFromModel)) ? length : 0;
  }

  /** The conversation whose latest request is the opening of this one, and the length of that opening. */
  private repeatedHistory(
    items: Entry[][],
    digests: string[],
    isSaved: boolean,
  ): { logged: Logged; length: number } | undefined {
    for (const logged of this.active) if (typeof logged.digest === "function") logged.digest = logged.digest();
    const byDigest = new Map(this.active.map((logged) => [logged.digest, logged]));
    for (let length = digests.length; length > 0; length--) {
      const logged = byDigest.get(digests[length - 1]);
      if (logged === undefined) continue;
      if (length < digests.length || (!isSaved && isRetry(items, logged.response !== undefined)))
        return { logged, length };
    }
    return undefined;
  }

  private answeredBy(responseId: string | undefined): Logged | undefined {
    return responseId === undefined ? undefined : this.active.find(({ response }) => response?.id === responseId);
  }

  private bringForward(logged: Logged): Logged {
    this.active.push(...this.active.splice(this.active.indexOf(logged), 1));
    return logged;
  }

  private open(document?: Json): Logged {
    if (this.active.length >= MAX_CONVERSATIONS) this.active.shift()?.conversation.end();
    const number = ++this.conversations;
    const named = asId(at(document, "session_id") ?? at(document, "conversation_id"));
    const conversation = new Conversation(this.sink, {
      session: cut(named ?? this.file.name, 120) + (named === undefined && number > 1 ? `#${number}` : ""),
      runId: (turn) => (number === 1 ? `turn-${turn}` : `chat-${number}-turn-${turn}`),
    });
    const logged = { conversation: new ApiConversation(conversation) };
    this.active.push(logged);
    return logged;
  }
}
