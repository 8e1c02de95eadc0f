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

/** The parts of reading a log that differ between model APIs. */
export interface ApiDialect {
  readRequest(body: JsonObject): ApiRequest | undefined;
  readResponse(body: JsonObject): ApiResponse | undefined;
  readItem(item: JsonObject): Entry[];
  /** Whether data sets of finished conversations use this format. A bare list is then one of those, not a request. */
  savesConversations?: boolean;
}

/** A log holds a request or a response at the top level, or under one of these paths, as batch files do. */
const REQUEST_PATHS = [[], ["request"], ["request", "body"], ["body"], ["params"]];
const RESPONSE_PATHS = [[], ["response"], ["response", "body"], ["result", "message"]];

/** How many conversations a log may interleave. */
const MAX_CONVERSATIONS = 64;

const BLANK_MESSAGE = "a blank user message was taken for a gap in the record, and not for a prompt";

interface LoggedConversation {
  conversation: ApiConversation;
  /** A digest of the items of the conversation's latest request. */
  digest?: string;
  maxTokens?: number;
  /** Set once the latest request's response has been read. */
  response?: { id?: string };
}

export function requestIn(value: Json, dialect: ApiDialect): ApiRequest | undefined {
  if (Array.isArray(value)) return { key: "", items: value };
  for (const path of REQUEST_PATHS) {
    const request = dialect.readRequest(asObject(at(value, ...path)) ?? {});
    if (request) return { ...request, key: [...path, request.key].join(".") };
  }
  return undefined;
}

export function responseIn(value: Json, dialect: ApiDialect): ApiResponse | undefined {
  return RESPONSE_PATHS.map((path) => dialect.readResponse(asObject(at(value, ...path)) ?? {})).find(Boolean);
}

/** Reads requests, responses and bare items. Each request repeats its history, so only its new items are recorded. */
export class ApiLogReader implements TraceReader {
  /** The open conversations, with the most recently used last. */
  private readonly active: LoggedConversation[] = [];
  private readonly seenPrefixes = new SeenRecords();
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
    // Saved conversations that begin alike, such as the trials of one task, are separate and share no history.
    const isSaved = this.dialect.savesConversations === true && !this.holdsResponses && !request.key.includes(".");
    const digests = digestsOf(items, opening.length, request.previousId);
    const time = isSaved ? undefined : loggedAt;
    const timeOf = (index: number): number | undefined => parseTime(at(request.items[index], "timestamp")) ?? time;
    const repeated = this.repeatedHistory(items, digests, isSaved);
    const shared = isSaved ? 0 : this.sharedHistory(items, digests);
    const continued = repeated?.logged ?? this.answeredBy(request.previousId);
    const logged = this.bringForward(continued ?? this.open(value, shared > 0 || request.previousId !== undefined));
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
    Object.assign(logged, { digest: digests.at(-1), maxTokens: request.maxTokens, response: undefined });
  }

  private entriesOf(item: Json): Entry[] {
    return item === null ? [] : this.dialect.readItem(asObject(item) ?? {});
  }

  private feed({ conversation }: LoggedConversation, entries: Entry[], place: Place, time: number | undefined): void {
    for (const entry of entries) {
      if (entry.kind === "blank") this.sink.warning(BLANK_MESSAGE, place);
      if (entry.kind === "unknown") this.sink.warning(entry.warning, place);
      else conversation.read(entry, { place, time });
    }
  }

  private readResponse(
    response: ApiResponse,
    follows: LoggedConversation | undefined,
    place: Place,
    time?: number,
  ): void {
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
    const length = digests.map((digest) => this.seenPrefixes.isNew(digest)).lastIndexOf(false) + 1;
    return items.slice(0, length).some((entries) => entries.some(isFromModel)) ? length : 0;
  }

  /** Finds the conversation whose latest request is a prefix of this one, and the length of that prefix. */
  private repeatedHistory(
    items: Entry[][],
    digests: string[],
    isSaved: boolean,
  ): { logged: LoggedConversation; length: number } | undefined {
    const byDigest = new Map(this.active.map((logged) => [logged.digest, logged]));
    for (let length = digests.length; length > 0; length--) {
      const logged = byDigest.get(digests[length - 1]);
      if (logged === undefined) continue;
      if (length < digests.length || (!isSaved && isRetry(items, logged.response !== undefined)))
        return { logged, length };
    }
    return undefined;
  }

  private answeredBy(responseId: string | undefined): LoggedConversation | undefined {
    return responseId === undefined ? undefined : this.active.find(({ response }) => response?.id === responseId);
  }

  private bringForward(logged: LoggedConversation): LoggedConversation {
    this.active.push(...this.active.splice(this.active.indexOf(logged), 1));
    return logged;
  }

  private open(document?: Json, hasHistory = false): LoggedConversation {
    if (this.active.length >= MAX_CONVERSATIONS) this.active.shift()?.conversation.end();
    const number = ++this.conversations;
    const named = asId(at(document, "session_id") ?? at(document, "conversation_id"));
    const conversation = new Conversation(this.sink, {
      session: cut(named ?? this.file.name, 120) + (named === undefined && number > 1 ? `#${number}` : ""),
      hasHistory: hasHistory || undefined,
      runId: (turn) => (number === 1 ? `turn-${turn}` : `chat-${number}-turn-${turn}`),
    });
    const logged = { conversation: new ApiConversation(conversation) };
    this.active.push(logged);
    return logged;
  }
}
