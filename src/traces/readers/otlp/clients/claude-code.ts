import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readBoolean } from "../../../../core/events/spelling.js";
import { claudeToolRole } from "../../coding-agents/claude-code-tools.js";
import { asObject, at } from "../../fields.js";
import { cacheTokens, sumOfTokens } from "../../model-output.js";
import type { ReturnedResult } from "../activity.js";
import { jsonAt, nameAt, numberAt, valueAt } from "../attributes.js";
import { CLOCK_SLACK_MS, type Span } from "../span.js";
import { type Client, type Step, startOf } from "./client.js";

const PREFIX = "claude_code.";
/** The other sources of a request are the client's own errands, such as finding a title. */
const CONVERSATION = /^(?:sdk|repl_main_thread|agent)/;
/** Every command that fails has this kind of error and the same message, which is therefore no output. */
const SHELL_FAILURE = "ShellError";

/** Claude Code's logs have a call's arguments and the replies, and its spans have a call's output and a turn's end. */
export const claudeCode: Client = {
  name: "claude-code",
  wrote: ({ scope, name }) => scope?.startsWith("com.anthropic.claude_code") || name.startsWith(PREFIX),
  sessionOf: ({ attributes }) => nameAt(attributes, "session.id", "gen_ai.conversation.id"),
  read(span) {
    const step = stepOf(span);
    return step && { ...step, turn: { ...step.turn, subagent: nameAt(span.attributes, "agent_id") } };
  },
};

function stepOf(span: Span): Step | undefined {
  const { attributes } = span;
  switch (span.name.replace(PREFIX, "")) {
    case "user_prompt":
      return { meaning: { kind: "agent", input: nameAt(attributes, "prompt") }, turn: { opens: true } };
    case "interaction":
    case "subagent_completed":
      return { meaning: { kind: "agent" }, turn: { ends: true } };
    case "api_request":
    case "llm_request":
      return modelCall(span);
    case "api_error":
      return { ...modelCall(span), outcome: "error", error: nameAt(attributes, "error") };
    case "assistant_response":
      return response(span);
    case "tool_decision":
      return attributes.decision === "reject" ? toolCall(span, { blocked: true }) : undefined;
    case "tool_result":
    case "tool.execution":
      return toolCall(span, outcomeIn(attributes));
    case "tool":
      return toolCall(span, outputIn(span));
    case "compaction":
      return { meaning: { kind: "compaction" }, turn: { isAside: true } };
    default:
      return undefined;
  }
}

function isAside(attributes: JsonObject): boolean {
  return !CONVERSATION.test(nameAt(attributes, "query_source", "query_source_safe") ?? "sdk");
}

function modelCall(span: Span): Step {
  const { attributes } = span;
  const id = nameAt(attributes, "request_id");
  return {
    id,
    start: startOf(span),
    turn: { isAside: isAside(attributes), hasTwin: id === undefined },
    meaning: {
      kind: "model",
      model: nameAt(attributes, "model"),
      finishReason: nameAt(attributes, "stop_reason"),
      inputTokens: sumOfTokens(attributes.input_tokens, attributes.cache_read_tokens, attributes.cache_creation_tokens),
      ...cacheTokens(
        attributes.cache_read_tokens,
        attributes.cache_creation_tokens,
        attributes.cache_creation_1h_tokens,
      ),
      outputTokens: numberAt(attributes, "output_tokens"),
      costUsd: numberAt(attributes, "cost_usd"),
    },
  };
}

function response({ attributes, end }: Span): Step | undefined {
  const text = nameAt(attributes, "response");
  if (text === undefined || isAside(attributes)) return undefined;
  // Without an id the text is a response of its own, which must follow its request's record of the same millisecond.
  return { id: nameAt(attributes, "request_id"), end: end + CLOCK_SLACK_MS, meaning: { kind: "model", text } };
}

function toolCall(span: Span, result: ReturnedResult): Step | undefined {
  const { attributes } = span;
  const id = nameAt(attributes, "tool_use_id");
  if (id === undefined && span.name.endsWith(".execution")) return undefined;
  const details = asObject(jsonAt(attributes, "tool_parameters")) ?? attributes;
  const [server, serverTool] = [nameAt(details, "mcp_server_name"), nameAt(details, "mcp_tool_name")];
  const tool = server && serverTool ? `mcp__${server}__${serverTool}` : (nameAt(attributes, "tool_name") ?? "");
  const args = argumentsOf(asObject(jsonAt(attributes, "tool_input")), nameAt(details, "full_command"));
  // The export never says how a command in the background ended.
  const job = result.ok && at(args, "run_in_background") === true ? { job: id, running: true } : {};
  const { toolKind } = claudeToolRole(tool, args);
  return {
    id,
    start: startOf(span),
    turn: { hasTwin: id === undefined },
    meaning: { kind: "tool", tool, id, args, toolKind, batch: nameAt(attributes, "request_id"), ...result, ...job },
  };
}

/** Long values of the input are cut short, but a command is also given whole. */
function argumentsOf(input: JsonObject | undefined, command: string | undefined): Json | undefined {
  return command === undefined ? input : { ...input, command };
}

function outcomeIn(attributes: JsonObject): ReturnedResult {
  const ok = readBoolean(attributes.success);
  const error = nameAt(attributes, "error");
  const kind = nameAt(attributes, "error_class", "error_type");
  // The exit code is not exported, only that it was not 0.
  if (kind === SHELL_FAILURE) return { exitCode: 1 };
  return { ok, output: error === kind ? undefined : error };
}

/** Only a call that succeeded has this event. */
function outputIn({ events }: Span): ReturnedResult {
  const shown = events.find(({ name }) => name === "tool.output")?.attributes;
  return shown ? { ok: true, output: valueAt(shown, "output", "content", "diff") } : {};
}
