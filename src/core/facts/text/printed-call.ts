import { hashJson } from "../../events/hash.js";
import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { anyOf } from "./words.js";

/**
 * How surely a text is a tool call. `markup` is a model's own notation for calls. `data` is JSON or code in the shape
 * of one, which a person may have asked for. `name` is a call only if the agent has a tool of that name.
 */
export type CallForm = "markup" | "data" | "name";

export interface PrintedCall {
  printsCall?: CallForm;
  /** From `toolKey`. */
  printedTool?: string;
}

const FENCE = "```";
const NEARBY_CHARS = 200;
const MAX_JSON_CHARS = 200_000;

/** What opens a call in the chat templates of the common model families. */
const MARKUP = new RegExp(
  [
    /<(?:\w{1,12}:)?(?:tool_?calls?|tool_use|tool_code|function_?calls?|use_mcp_tool)(?: [^<>\n]{1,100})?>\s{0,20}(?:[<{[]|[\w.]{1,80}\s{0,4}[(<{])/,
    /<(?:\w{1,12}:)?(?:invoke|tool_use|tool_call|function_call) name=["']|<function=[\w.-]{1,80}[>{( ]/,
    /<[|｜]{1,2}(?:DSML|tool[_▁]calls?|python_tag|START_ACTION)|<start_function_call>|\[TOOL_(?:CALLS?|REQUEST)\]/,
    /(?:<\|\w{1,12}\|>|\b(?:assistant|commentary|analysis)){1,6} ?to=\w{1,40}\.\w|\bto=functions\.\w/,
    /\bcall:default_api[:.]\w|\bprint\(default_api\.\w/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);
/** Calls as a framework writes them into a prompt or a history, from where a model copies them. */
const TRANSCRIBED =
  /^(?:Action: ?([\w.-]{1,80})\s{1,4}Action Input:|\[(?:tool[ _]call|call(?:ing|ed) (?:tool|function)): ?([\w.-]{1,80}))/im;
const JSON_START = /(?:^|(?<=[.:!] ))(?:\[\s{0,20})?\{\s{0,20}"/m;
const FUNCTION = /^(\[|functions\.|default_api\.)?([a-z][\w-]{0,80})\((\w{1,40} ?=|\{)?/im;
const ELEMENT = /^<([a-z][\w-]{0,80})(?:>\s{0,20}<\w| \w{1,40}=")/im;

/** An agent that writes its actions as code gives its answer by such a call. */
const ENDS_RUN = /^(?:final_?answer|finish|submit|done|attempt_completion)$/i;

const NAME_FIELDS = ["name", "tool", "tool_name", "toolName", "function", "recipient_name", "action"];
const ARGUMENT_FIELDS = ["arguments", "parameters", "args", "params", "input", "tool_input", "action_input"];
const OTHER_FIELDS = ["id", "call_id", "type", "index", "thought"];

const EXPLAINS = anyOf(
  "examples?|e\\.g|for instance|such as|like (?:this|so)|looks? like|as follows|formats?|formatted|syntax|templates?",
  "would|you(?: can| could| should|'d)|tags?|markup|tokens|emit(?:s|ted)|printed|returned|contains?|here(?: is|'s| are)",
);
const ANNOUNCES = anyOf("let me|let['’]s|I(?: will|['’]ll| need to| am going to|['’]m going to)|now|next|calling");

/** Equal for a tool's name with and without its namespace. */
export function toolKey(name: string): string {
  return hashJson(name.split(/\.|__/).at(-1) ?? name);
}

/** The tool call that a reply prints instead of making it. One that is quoted or explained is none. */
export function findPrintedCall(reply: string): PrintedCall {
  const pieces = reply.split(FENCE);
  const prose = pieces
    .filter((_piece, index) => index % 2 === 0)
    .join("\n")
    .replace(/`[^`\n]{1,300}`|^>.*/gm, "");
  const markup = MARKUP.exec(prose);
  if (markup) return isExplained(prose, markup.index) ? {} : { printsCall: "markup" };
  if (pieces.length === 1) return callAtEnd(reply, "");
  const [lead = "", block = "", rest = ""] = pieces;
  if (pieces.length > 3 || rest.trim() !== "" || !leadsToCall(lead)) return {};
  // Gemini models print their calls in a block of this language.
  if (/^tool_(?:code|call)\n/.test(block)) return { printsCall: "markup" };
  const code = block.replace(/^\w{0,20}\r?\n/, "").trim();
  return MARKUP.exec(code)?.index === 0 ? { printsCall: "data" } : callAtEnd(code, lead);
}

/** What a request or a system prompt wants of the reply: calls in `markup` that the program parses, or `data`. */
export function formAskedFor(text: string): Exclude<CallForm, "name"> | undefined {
  if (MARKUP.test(text) || TRANSCRIBED.test(text)) return "markup";
  return /(?<![.\w])(?:json|xml)\b|"(?:arguments|parameters|args)":|\b(?:function|tool)[ -]call\b/i.test(text)
    ? "data"
    : undefined;
}

function isExplained(prose: string, start: number): boolean {
  const before = prose.slice(Math.max(0, start - NEARBY_CHARS), start).trimEnd();
  const isInSentence = /[\p{Ll},"] $/u.test(prose.slice(Math.max(0, start - 2), start));
  const closingWords = /[^>}\])\n]*$/.exec(prose.trimEnd().slice(-NEARBY_CHARS))?.[0] ?? "";
  const lastSentence = before.split(/[.!?]\s+(?=\p{Lu})/u).at(-1) ?? "";
  const introduces = EXPLAINS.test(lastSentence) && !ANNOUNCES.test(lastSentence);
  return introduces || EXPLAINS.test(closingWords) || (isInSentence && closingWords.length > 1);
}

/** Nothing comes before the call, or only a few words that announce it. */
function leadsToCall(lead: string): boolean {
  return lead.trim() === "" || (lead.length <= 2 * NEARBY_CHARS && ANNOUNCES.test(lead) && !EXPLAINS.test(lead));
}

function callAtEnd(text: string, outerLead: string): PrintedCall {
  const transcribed = TRANSCRIBED.exec(text);
  if (transcribed && !isExplained(text, transcribed.index)) return named("data", transcribed[1] ?? transcribed[2]);
  const closing = text.at(-1) ?? "";
  const startOf = (pattern: RegExp, closings: string): RegExpExecArray | undefined => {
    const match = closings.includes(closing) ? pattern.exec(text) : null;
    return match && leadsToCall(text.slice(0, match.index)) ? match : undefined;
  };
  const call = startOf(FUNCTION, ")]");
  if (call) {
    const [, prefix, name, namedArguments] = call;
    const isAnnounced = call.index > 0 && outerLead === "";
    return named(namedArguments && (prefix || isAnnounced) ? "data" : "name", name);
  }
  const json = startOf(JSON_START, "}]");
  if (json && text.length <= MAX_JSON_CHARS) {
    // Several calls may stand on a line each.
    const body = text.slice(json.index);
    return callInJson(parseEmbeddedJson(body) ?? parseEmbeddedJson(body.split("\n", 1)[0] ?? ""));
  }
  return named("name", startOf(ELEMENT, ">")?.[1]);
}

function callInJson(value: Json | undefined): PrintedCall {
  if (Array.isArray(value)) return callInJson(value[0]);
  if (!isObject(value)) return {};
  const inner = value.tool_calls ?? value.tool_call ?? value.tool_uses ?? value.function_call ?? value.function;
  if (typeof inner === "object") return callInJson(inner);
  const nameField = NAME_FIELDS.find((field) => typeof value[field] === "string");
  const argumentField = ARGUMENT_FIELDS.find((field) => field in value);
  const name = String(value[nameField ?? ""]);
  if (nameField === undefined || argumentField === undefined || !/^[\w.-]{1,100}$/.test(name)) return {};
  const isOwn = (field: string): boolean => [nameField, argumentField, ...OTHER_FIELDS].includes(field);
  const args = value[argumentField];
  // A tool's definition has the same fields, with a schema for its parameters.
  if (!Object.keys(value).every(isOwn) || (isObject(args) && "properties" in args)) return {};
  // A record may have a name or an action too, but seldom one that is written like a function's.
  const isCall = argumentField === "arguments" || nameField.startsWith("tool") || /^[a-z]+[_.A-Z]/.test(name);
  return named(isCall && nameField !== "action" ? "data" : "name", name);
}

function named(printsCall: CallForm, tool: string | undefined): PrintedCall {
  return tool === undefined || ENDS_RUN.test(tool) ? {} : { printsCall, printedTool: toolKey(tool) };
}
