import { createHash } from "node:crypto";
import { cut } from "../events/excerpt.js";
import type { Json, JsonObject } from "../events/json.js";
import { parseTime } from "../events/time.js";
import { ApiConversation, type ApiResponse, type Entry } from "./api-conversation.js";
import { Conversation } from "./conversation.js";
import { asObject, at } from "./fields.js";
import type { Place, TraceFile, TraceReader, TraceRecord, TraceSink } from "./format.js";
import { opensArray } from "./input/record.js";
import { SeenRecords } from "./seen-records.js";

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
}

/** Logs keep a request or a response bare, or under one of these, as batch files do. */
const REQUEST_WAYS = [[], ["request"], ["request", "body"], ["body"], ["params"]];
const RESPONSE_WAYS = [[], ["response"], ["response", "body"], ["result", "message"]];

/** How many conversations a log may interleave. */
const MAX_CONVERSATIONS = 64;

interface Logged {
  conversation: ApiConversation;
  /** Stands for the items of its latest request. */
  digest?: string;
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
    if (request) this.readRequest(request, record, time);
    else if (opensArray(record) && !response) this.end();
    if (response) {
      this.readResponse(response, request ? undefined : this.answeredBy(response.previousId), place, time);
    } else if (!request) {
      const { conversation } = this.active.at(-1) ?? this.open();
      for (const entry of this.dialect.readItem(asObject(value) ?? {})) conversation.read(entry, { place, time });
    }
  }

  end(): void {
    for (const { conversation } of this.active.splice(0)) conversation.end();
  }

  private readRequest(request: ApiRequest, { place, placeOf }: TraceRecord, time: number | undefined): void {
    const items = request.items.map((item) => this.dialect.readItem(asObject(item) ?? {}));
    const digests = digestsOf(items, request.previousId);
    const repeated = this.repeatedHistory(items, digests);
    const logged = this.bringForward(repeated?.logged ?? this.answeredBy(request.previousId) ?? this.open());
    const shared = this.sharedHistory(items, digests);
    let next = Math.max(repeated?.length ?? 0, shared);
    const isResponseRead = repeated ? logged.response !== undefined : shared > 0 && this.holdsResponses;
    if (isResponseRead) while (items[next]?.every(isFromModel)) next++;
    logged.conversation.setInstructions(request.instructions, { place, time });
    for (const [index, entries] of items.entries()) {
      if (index < next) continue;
      const itemTime = parseTime(at(request.items[index], "timestamp")) ?? time;
      for (const entry of entries)
        logged.conversation.read(entry, { place: placeOf(request.key, index), time: itemTime });
    }
    Object.assign(logged, { digest: digests.at(-1), maxTokens: request.maxTokens, response: undefined });
  }

  private readResponse(response: ApiResponse, follows: Logged | undefined, place: Place, time?: number): void {
    const logged = this.bringForward(follows ?? this.active.at(-1) ?? this.open());
    const fields = { ...response.fields, maxTokens: response.fields.maxTokens ?? logged.maxTokens };
    logged.conversation.readResponse({ ...response, fields }, { place, time });
    if (response.error === undefined) logged.response = { id: response.id };
    this.holdsResponses = true;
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
  private repeatedHistory(items: Entry[][], digests: string[]): { logged: Logged; length: number } | undefined {
    const byDigest = new Map(this.active.map((logged) => [logged.digest, logged]));
    for (let length = digests.length; length > 0; length--) {
      const logged = byDigest.get(digests[length - 1]);
      if (logged && (length < digests.length || isRetry(items, logged))) return { logged, length };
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

  private open(): Logged {
    if (this.active.length >= MAX_CONVERSATIONS) this.active.shift()?.conversation.end();
    const number = ++this.conversations;
    const conversation = new Conversation(this.sink, {
      session: cut(this.file.name, 120) + (number > 1 ? `#${number}` : ""),
      runId: (turn) => (number === 1 ? `turn-${turn}` : `chat-${number}-turn-${turn}`),
    });
    const logged = { conversation: new ApiConversation(conversation) };
    this.active.push(logged);
    return logged;
  }
}

/** The same request again is a retry, unless it is a finished conversation or an answered prompt that is asked anew. */
function isRetry(items: Entry[][], { response }: Logged): boolean {
  if (items.at(-1)?.some(isFromModel)) return false;
  return response === undefined || items.flat().some(({ kind }) => kind === "model" || kind === "result");
}

function isFromModel({ kind }: Entry): boolean {
  return kind === "model" || kind === "compaction";
}

/** One for each opening of the list. Entries are compared, since markers such as `cache_control` move between requests. */
function digestsOf(items: Entry[][], previousId = ""): string[] {
  const hash = createHash("sha256").update(previousId);
  return items.map((entries) => hash.update(JSON.stringify(entries)).copy().digest("base64"));
}
