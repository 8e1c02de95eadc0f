import type { RunSlice } from "../../../core/events/event.js";
import type { Json, JsonObject } from "../../../core/events/json.js";

/** A run of a supervised process, whose name is `agent`. */
export interface SupervisedRun {
  agent: string;
  run: string;
}

/** The kinds of OTLP export that are read. */
export type Signal = "traces" | "logs";

/**
 * One span as plain JSON, the same from every encoding. A log record is read as a span without duration: it has its
 * event's name, and the ids of the span that it was written in, which are empty if there was none.
 */
export interface Span {
  /** 32 lower-case hex digits. */
  traceId: string;
  /** 16 lower-case hex digits. */
  spanId: string;
  /** Absent on a root. */
  parentId?: string;
  name: string;
  /** Unix milliseconds with a fraction; 0 if the span has no times. */
  start: number;
  end: number;
  status: "unset" | "ok" | "error";
  statusMessage?: string;
  attributes: JsonObject;
  events: { name: string; attributes: JsonObject }[];
  /** The resource's `service.name`. */
  service?: string;
  /** What the resource says of its runs. */
  slice?: RunSlice;
  /** Set if its program runs under Telltale's supervision. */
  supervised?: SupervisedRun;
  /** The name of the instrumentation that made the span. */
  scope?: string;
  /** Only a log record has this. */
  log?: { body: Json };
}

/**
 * The JavaScript SDK cuts a span's start to the millisecond and adds the exact duration, so spans that
 * followed each other can seem to overlap by this much, and a parent can seem to end before its child.
 */
export const CLOCK_SLACK_MS = 1;
