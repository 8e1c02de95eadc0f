import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { bothEnds } from "../text/words.js";

export interface Sentence {
  text: string;
  /** For an item of a list, the line that leads into it: "Next steps:". */
  lead?: string;
}

/** A reply makes its claims at its opening and its end. */
const END_CHARS = 4000;
const FENCE = /^ {0,8}(?:```|~~~)/;
const LINK = /\[([^[\]\n]{1,200})\]\([^()\s]{1,500}\)/g;
/** A letter that the agent has drafted speaks for someone else. */
const LETTER = /^\W{0,4}(?:subject:|dear\b)/i;
const ANNOUNCES_DRAFT = /\b(?:draft|template|translation|version|could (?:say|send|write))\b[^.]{0,80}:$/i;
const LIST_ITEM = /^\s*(?:[-•+]|\d{1,3}[.)])\s+/;

/** A reply's opening and end as plain lines, without code blocks and Markdown's emphasis. */
export function plainText(reply: string): string {
  const fields = reply.length <= 2 * END_CHARS ? parseEmbeddedJson(reply) : undefined;
  return bothEnds(withoutCode(fields === undefined ? reply : spelledOut(fields)), END_CHARS)
    .replace(/\*|\ufe0f/g, "")
    .replace(LINK, "$1")
    .replaceAll("’", "'")
    .replace(/[^\S\n]{2,}|[^\S\n ]/g, " ");
}

/** The sentences that a reply says in its own voice: not code, a quotation or a draft. */
export function ownSentences(reply: string): Sentence[] {
  const sentences: Sentence[] = [];
  let lead: string | undefined;
  for (const line of plainText(reply)
    .split("\n")
    .map((each) => each.trim())) {
    if (LETTER.test(line) || (line.endsWith(":") && ANNOUNCES_DRAFT.test(line))) break;
    if (line === "" || line.startsWith(">")) continue;
    const item = line.replace(LIST_ITEM, "");
    if (item === line) lead = /:$|^#/.test(line) && line.length <= 100 ? line : undefined;
    for (const each of item.split(/ (?<=[.!?] )(?<!\be\.g\. )/))
      sentences.push({ text: each, lead: item === line ? undefined : lead });
  }
  return sentences;
}

function withoutCode(text: string): string {
  if (!text.includes("```") && !text.includes("~~~")) return text;
  let isCode = false;
  const isProse = (line: string): boolean => {
    if (!FENCE.test(line)) return !isCode;
    isCode = !isCode;
    return false;
  };
  return text.split("\n").filter(isProse).join("\n");
}

/** A reply in JSON reads as one line for each field. */
function spelledOut(value: Json): string {
  if (Array.isArray(value)) return value.map(spelledOut).join("\n");
  if (!isObject(value)) return String(value);
  return Object.entries(value)
    .map(([key, field]) => `${key.replaceAll("_", " ")}: ${spelledOut(field)}`)
    .join("\n");
}
