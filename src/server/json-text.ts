import { endOfJsonString } from "../events/json.js";
import { encodingOf, textDecoder } from "../readers/input/text.js";
import { Refusal } from "./refusal.js";

/** Parsed, a tiny value takes some thirty times its bytes, so a body's size alone does not bound its cost. */
const MAX_MARKS = 4_000_000;

/** The text of a JSON body in UTF-8 or UTF-16, without its byte order mark. */
export function textOf(body: Buffer): string {
  const text = textDecoder(encodingOf(body))(body, true);
  if (text.length <= MAX_MARKS) return text;
  const mark = /["[{,]/g;
  for (let count = 0; mark.test(text); ) {
    if (text[mark.lastIndex - 1] === '"') mark.lastIndex = endOfJsonString(text, mark.lastIndex - 1);
    else if (++count > MAX_MARKS) {
      throw new Refusal("too_large", `The body has more than about ${MAX_MARKS} JSON values. Send smaller batches.`);
    }
  }
  return text;
}
