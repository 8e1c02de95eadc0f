import { type Json, parseJson } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import type { Fault } from "./record.js";
import { RecordSplitter } from "./record-splitter.js";
import { withLineFeeds } from "./text.js";

/** The answer names every rejected event, so their number needs a limit of its own. */
export const MAX_BATCH_EVENTS = 100_000;

/** A body of which nothing is taken. `code` is the API's error code. */
export class EventBodyError extends Error {
  constructor(
    readonly code: "bad_request" | "too_large",
    message: string,
  ) {
    super(message);
  }
}

/**
 * The events in a request's body: one, an array, or one a line. An `Error` stands for one that could not be parsed.
 * Throws an `EventBodyError` if the body is empty, is no JSON, or has too many events.
 */
export function parseEventBody(text: string, limits: Limits): (Json | Error)[] {
  if (text.trim() === "") {
    throw new EventBodyError(
      "bad_request",
      "The body is empty. Send an event, an array of events, or one event a line.",
    );
  }
  const isArray = /^\s*\[\s*(?:[{\]]|$)/.test(text);
  let inputs: (Json | Error)[];
  try {
    const value = parseJson(text, limits.maxDepth + (isArray ? 1 : 0));
    inputs = Array.isArray(value) ? value : [value];
  } catch {
    inputs = parseOneByOne(text, limits, isArray);
  }
  if (inputs.length > MAX_BATCH_EVENTS) throw tooMany();
  return inputs;
}

function parseOneByOne(text: string, limits: Limits, isArray: boolean): (Json | Error)[] {
  const items: ({ value: Json } | Fault)[] = [];
  const add = (item: { value: Json } | Fault): void => {
    if (items.push(item) > MAX_BATCH_EVENTS) throw tooMany();
  };
  new RecordSplitter(limits, { done: false, record: add, fault: add }).push(withLineFeeds(text), true);
  const broken = items.filter((item): item is Fault => "kind" in item && item.kind !== "refused");
  // A broken array is refused whole, since its sender could not tell by an index which events were lost.
  if (items.length === broken.length || (isArray && broken.length > 0)) {
    throw new EventBodyError("bad_request", `The body is ${reasonOf(broken[0])}`);
  }
  return items.map((item) => ("value" in item ? item.value : new Error(reasonOf(item))));
}

function reasonOf(fault: Fault | undefined): string {
  if (fault === undefined) return "not valid JSON: it holds only comments";
  return fault.kind === "cut" ? `not valid JSON: ${fault.message}` : fault.message;
}

function tooMany(): EventBodyError {
  return new EventBodyError("too_large", `A batch may have ${MAX_BATCH_EVENTS} events. Send smaller ones.`);
}
