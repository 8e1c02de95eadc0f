import { safeHash } from "../../../core/events/secrets/fingerprints.js";
import { sliceOf } from "../../../core/events/slice.js";
import { toJson } from "../../../core/events/to-json.js";
import { asObject } from "../fields.js";
import type { Activity, ReturnedResult } from "./activity.js";
import { fromJsonText } from "./attributes.js";
import { claudeCode } from "./clients/claude-code.js";
import type { Client } from "./clients/client.js";
import { codex } from "./clients/codex.js";
import { geminiCli } from "./clients/gemini-cli.js";
import { openCode } from "./clients/opencode.js";
import { genAiLogs, isGenAiEvent, isWholeCall } from "./conventions/gen-ai.js";
import { defined } from "./defined.js";
import { digest } from "./digest.js";
import { activityOf, interpretSpan, outcomeOf } from "./interpret.js";
import { joinSlices, sliceAt } from "./slice-attributes.js";
import type { Span } from "./span.js";

const CLIENTS: Client[] = [claudeCode, codex, geminiCli, openCode];

/** A span or a log record as it is kept until it is folded. */
export interface TelemetryRecord {
  /** The trace that it is folded in. A coding agent's session stands for one. */
  traceId: string;
  /** Tells it from the other records of its trace, and is the same when it is sent again. */
  key: string;
  activity: Activity;
  /** What it was read from. */
  span: Span;
}

/** Reads the spans or log records of one request, and leaves out those that cannot bear on an agent's run. */
export function readRecords(spans: readonly Span[]): TelemetryRecord[] {
  const records: TelemetryRecord[] = [];
  const messages = new Map<string, [Span, ...Span[]]>();
  for (const span of spans) {
    const client = clientOf(span);
    if (client) {
      records.push(...clientRecord(client, span));
    } else if (span.log === undefined) {
      records.push({ traceId: span.traceId, key: span.spanId, activity: interpretSpan(span), span });
    } else if (span.traceId && span.spanId && isGenAiEvent(span.name)) {
      const call = span.traceId + span.spanId;
      if (isWholeCall(span.name)) records.push(contentRecord([span]));
      else if (!messages.get(call)?.push(span)) messages.set(call, [span]);
    }
  }
  return [...records, ...Array.from(messages.values(), contentRecord)].map(underSupervision);
}

/** What a supervised program does is its process's, whatever agent the record names. */
function underSupervision(record: TelemetryRecord): TelemetryRecord {
  const { supervised } = record.span;
  if (supervised === undefined) return record;
  const { awaitsName: _awaitsName, ...activity } = record.activity;
  return { ...record, activity: { ...activity, agent: supervised.agent, supervisedRun: supervised.run } };
}

/** The coding agent whose own telemetry this is. */
export function clientOf(span: Span): Client | undefined {
  return CLIENTS.find(({ wrote }) => wrote(span));
}

function clientRecord(client: Client, span: Span): TelemetryRecord[] {
  const session = client.sessionOf(span);
  const step = session === undefined ? undefined : client.read(span);
  if (step === undefined) return [];
  const { id, meaning, turn, start = span.start, end = span.end, ...outcome } = step;
  // Codex names its service after the way in which it was started.
  const { service = client.name } = span;
  const agent = /^(?:codex[_-]|unknown_service)/.test(service) ? client.name : service;
  const key = span.log ? keyOf(span, step) : span.spanId;
  const resource = client.hasRuntimeVersion ? sliceOf({ ...span.slice, version: undefined }) : span.slice;
  const activity = defined({
    id: id === undefined ? key : digest(`${meaning.kind} ${id}`),
    start,
    end,
    agent,
    session,
    slice: joinSlices([sliceAt(span.attributes), resource]),
    isLog: span.log && true,
    turn: Object.fromEntries(Object.entries(turn ?? {}).filter(([, value]) => value)),
    // A span's status says less than a result that the client's reader has judged.
    ...(meaning.kind === "tool" && isJudged(meaning) ? {} : outcomeOf(span, meaning)),
    ...outcome,
    meaning: defined(meaning),
  });
  return [{ traceId: digest(`${client.name} ${session}`, 32), key, activity, span }];
}

function isJudged({ ok, exitCode, blocked, running }: ReturnedResult): boolean {
  return (ok ?? exitCode ?? blocked ?? running) !== undefined;
}

/** Reads the log records of one model call as the events of a span inside that call's own. */
function contentRecord(logs: [Span, ...Span[]]): TelemetryRecord {
  const [first] = logs;
  const events = logs.map(({ name, attributes, log }) => ({
    name,
    attributes: { ...attributes, ...asObject(fromJsonText(log?.body)) },
  }));
  const span = { ...first, parentId: first.spanId, end: logs.at(-1)?.end ?? first.end, events };
  const meaning = genAiLogs(span);
  const key = keyOf(span, meaning);
  const activity = { ...activityOf(span, meaning), id: key, isLog: true };
  return { traceId: span.traceId, key, activity, span: first };
}

/** A log record has no id. Its key is stored for good, and so must not confirm a guess at a secret. */
function keyOf({ name, end, spanId }: Span, content: object): string {
  return digest(`${name} ${end} ${spanId} ${safeHash(toJson(content))}`);
}
