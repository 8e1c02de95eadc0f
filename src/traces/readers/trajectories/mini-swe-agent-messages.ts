import type { EventFields } from "../../../core/events/event.js";
import { isObject, type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { chatCalls } from "../chat-message.js";
import type { Call } from "../conversation.js";
import { asId, asObject, asObjects, asString } from "../fields.js";
import { insideElement } from "../xml-elements.js";

// What mini-swe-agent writes into its messages: commands in code blocks, and results in its default templates.

const RETURN_CODE = /^\s*(?:<exception>([\s\S]{0,20000}?)<\/exception>\s*)?<returncode>(-?\d+)<\/returncode>\n?/;
const FORMAT_ERROR = /^(?:Please always provide EXACTLY ONE action|Tool call error:|Format error:)/;
const SUBMIT = /(?:COMPLETE_TASK_AND_SUBMIT|MINI_SWE_AGENT)_FINAL_OUTPUT/;
const OWN_FENCE = /```mswea_bash_command[ \t\r]*\n/g;
const BASH_FENCE = /```bash[ \t\r]*\n/g;

/** The metadata that the agent stores with a message. */
export function extraOf(message: JsonObject): JsonObject | undefined {
  return asObject(message.extra);
}

export function hasReturnCode(text: string): boolean {
  return RETURN_CODE.test(text);
}

export function isFormatError(message: JsonObject, text: string): boolean {
  return extraOf(message)?.interrupt_type === "FormatError" || FORMAT_ERROR.test(text);
}

export function isSubmission({ args }: Call): boolean {
  return isObject(args) && typeof args.command === "string" && SUBMIT.test(args.command);
}

/** The commands that an assistant message asks for. */
export function callsOf(message: JsonObject, text: string): Call[] {
  const actions = asObjects(extraOf(message)?.actions);
  if (actions.length > 0) return actions.map((action) => bash(asString(action.command), asId(action.tool_call_id)));
  const calls = chatCalls(message);
  if (calls.length > 0) {
    return calls.map((call) => ({
      ...call,
      args: (typeof call.args === "string" && parseEmbeddedJson(call.args)) || call.args,
    }));
  }
  const blocks = codeBlocks(text, text.includes("```mswea_bash_command") ? OWN_FENCE : BASH_FENCE);
  // The agent runs nothing unless there is exactly one block.
  return blocks.length === 1 ? [bash(blocks[0], undefined)] : [];
}

function bash(command: string | undefined, id: string | undefined): Call {
  return { id, tool: "bash", args: command === undefined ? undefined : { command } };
}

function codeBlocks(text: string, opening: RegExp): string[] {
  opening.lastIndex = 0;
  const blocks: string[] = [];
  while (opening.test(text)) {
    const end = text.indexOf("\n```", opening.lastIndex);
    if (end === -1) break;
    blocks.push(text.slice(opening.lastIndex, end).trim());
    opening.lastIndex = end + 4;
  }
  return blocks;
}

/** The result that a message reports, without the template around it. */
export function resultOf(message: JsonObject, text: string): Omit<EventFields["tool_result"], "call"> {
  if (extraOf(message)?.interrupt_type === "UserRejection" || /^Commands? not executed/.test(text)) {
    return { output: text, blocked: true };
  }
  if (text.startsWith("The last command <command>")) return { output: text, ok: false };
  const wrapper = RETURN_CODE.exec(text);
  const exitCode = readNumber(extraOf(message)?.returncode ?? wrapper?.[2]);
  const exception = asString(extraOf(message)?.exception_info) || wrapper?.[1];
  const output = asString(extraOf(message)?.raw_output) ?? (wrapper ? unwrap(text.slice(wrapper[0].length)) : text);
  // When the agent abandons a batch, it gives the remaining calls this result.
  if (exception === "action was not executed") return { output: exception, blocked: true };
  return exception ? { output: `${exception}\n${output}`.trimEnd(), exitCode, ok: false } : { output, exitCode };
}

function unwrap(body: string): string {
  const inside = (tag: string): string | undefined => insideElement(body, tag)?.replace(/^\n/, "");
  if (body.startsWith("<output>")) return inside("output") ?? body;
  const [head, elided, tail] = ["output_head", "elided_chars", "output_tail"].map(inside);
  return head === undefined || tail === undefined ? body : `${head}[${elided?.trim() ?? "elided"}]\n${tail}`;
}
