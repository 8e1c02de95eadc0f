import { endOfJsonString, type Json, parseJson } from "../../../core/events/json.js";
import { encodingOf, textDecoder } from "../../../traces/readers/input/text.js";
import { Refusal } from "../refusal.js";
import { COST } from "./request-memory.js";

/** Parsed, a tiny value takes some thirty times its bytes, so a body's size alone does not bound its cost. */
export const MAX_VALUES = 4_000_000;
/** A shorter text is parsed quickly however deep it is. */
const LONG_CHARS = 200_000;

const COST_OF_BYTE = Uint16Array.from({ length: 256 }, (_, byte) => {
  const sign = String.fromCharCode(byte);
  if (sign === "{" || sign === "[") return COST.container;
  return sign === "," || sign === ":" ? COST.member : 0;
});

/** The text of a JSON body in UTF-8 or UTF-16, without its byte order mark. */
export function textOf(body: Buffer): string {
  const text = textDecoder(encodingOf(body))(body, true);
  if (text.length <= MAX_VALUES) return text;
  const mark = /["[{,]/g;
  for (let count = 0; mark.test(text); ) {
    if (text[mark.lastIndex - 1] === '"') mark.lastIndex = endOfJsonString(text, mark.lastIndex - 1);
    else if (++count > MAX_VALUES) {
      throw new Refusal("too_large", `The body has more than about ${MAX_VALUES} JSON values. Send smaller batches.`);
    }
  }
  return text;
}

/** `parseJson`, but what is nested too deep is refused without being built, which can take seconds. */
export function parseBodyJson(text: string, maxDepth: number): Json {
  return parseJson(text.length > LONG_CHARS ? emptiedAt(text, maxDepth + 1) : text, maxDepth);
}

/** The text without the contents of the objects and arrays at that depth. */
function emptiedAt(text: string, level: number): string {
  let kept = "";
  let keptFrom = 0;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === '"') index = endOfJsonString(text, index) - 1;
    else if ((char === "[" || char === "{") && ++depth === level) kept += text.slice(keptFrom, index + 1);
    else if ((char === "]" || char === "}") && depth-- === level) keptFrom = index;
  }
  return depth < level ? kept + text.slice(keptFrom) : kept;
}

/** The memory that the JSON in a body takes once it is parsed. Strings count too, since JSON in them is parsed as well. */
export function costOfParsing(body: Buffer): number {
  let cost = 0;
  const costs = COST_OF_BYTE;
  for (let index = 0, { length } = body; index < length; index++) cost += costs[body[index] as number] as number;
  return cost;
}
