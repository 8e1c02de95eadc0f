import { endOfJsonString, isObject, type Json, TooDeepError } from "../../../core/events/json.js";
import { messageOf } from "../../../core/events/printable.js";
import { Refusal } from "../refusal.js";
import { parseBodyJson } from "./json-body.js";
import { COST } from "./request-memory.js";

/** The answer names every rejected event, so their number needs a bound of its own. */
export const MAX_BATCH_EVENTS = 100_000;

type Input = Json | Error;

/** Bounds a list of events that is about to be parsed or folded. */
type Bound = <Item>(items: Iterable<Item>) => Item[];

/**
 * The events in a body: one, an array, or one a line. An `Error` stands for one that could not be parsed.
 * `claim` is asked for the memory that they will take, and may throw.
 */
export function parseEventBatch(text: string, maxDepth: number, claim: (bytes: number) => void): Input[] {
  let paidFor = 0;
  const inputs = parseInputs(text, maxDepth, (items) => {
    const kept = atMostOneBatch(items);
    claim(Math.max(0, kept.length - paidFor) * COST.item);
    paidFor = Math.max(paidFor, kept.length);
    return kept;
  });
  const agents = new Set(inputs.map((input) => (isObject(input) ? input.agent : undefined)));
  claim(agents.size * COST.agent);
  return inputs;
}

function parseInputs(text: string, maxDepth: number, bounded: Bound): Input[] {
  if (text.trim() === "") {
    throw new Refusal("bad_request", "The body is empty. Send an event, an array of events, or one event a line.");
  }
  const isArray = /^\s*\[\s*(?:[{\]]|$)/.test(text);
  const whole = parse(text, maxDepth + (isArray ? 1 : 0));
  if (Array.isArray(whole)) return bounded(whole);
  if (whole instanceof TooDeepError) {
    return isArray ? bounded(topValues(text, 1)).map((item) => parse(item, maxDepth)) : [whole];
  }
  if (!(whole instanceof Error)) return [whole];
  // The lines of a broken array are not events of their own.
  const inputs = isArray ? [] : parseSequence(text, maxDepth, bounded);
  if (inputs.some((input) => input instanceof TooDeepError || (isObject(input) && !(input instanceof Error)))) {
    return inputs;
  }
  throw new Refusal("bad_request", `The body is ${whole.message}`);
}

function parseSequence(text: string, maxDepth: number, bounded: Bound): Input[] {
  const byLine = bounded(linesOf(text)).map((line) => parse(line, maxDepth));
  if (!byLine.some((input) => input instanceof SyntaxError)) return byLine;
  // `curl -d @file` takes the line ends out, and `jq` spreads each event over several lines.
  const byValue = bounded(topValues(text, 0)).map((value) => parse(value, maxDepth));
  return byValue.some((input) => input instanceof SyntaxError) ? byLine : byValue;
}

function parse(text: string, maxDepth: number): Input {
  try {
    return parseBodyJson(text, maxDepth);
  } catch (error) {
    return error instanceof TooDeepError ? error : new SyntaxError(`not valid JSON: ${messageOf(error)}`);
  }
}

function* linesOf(text: string): Generator<string> {
  for (const [line] of text.matchAll(/\S[^\r\n]*/g)) yield line;
}

/** At level 0 the objects that follow one another, and at level 1 the items of an array. */
function* topValues(text: string, level: 0 | 1): Generator<string> {
  let depth = 0;
  let start = level === 0 ? 0 : text.indexOf("[") + 1;
  for (let index = 0; index < text.length; index++) {
    const sign = text[index];
    if (sign === '"') index = endOfJsonString(text, index) - 1;
    else if (sign === "[" || sign === "{") depth++;
    else if (sign === "]" || sign === "}") depth--;
    else if (sign !== ",") continue;
    if (level === 0 ? sign === "}" && depth === 0 : depth === 0 || (sign === "," && depth === 1)) {
      yield text.slice(start, index + 1 - level);
      start = index + 1;
    }
  }
  if (text.slice(start).trim() !== "") yield text.slice(start);
}

function atMostOneBatch<Item>(items: Iterable<Item>): Item[] {
  const kept: Item[] = [];
  for (const item of items) {
    if (kept.push(item) > MAX_BATCH_EVENTS) {
      throw new Refusal("too_large", `A batch may have ${MAX_BATCH_EVENTS} events. Send smaller ones.`);
    }
  }
  return kept;
}
