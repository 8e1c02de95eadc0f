import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readBoolean } from "../../../../core/events/spelling.js";
import { geminiToolResult, geminiToolRole, recordedResult } from "../../coding-agents/gemini-cli-tools.js";
import { asArray, asId, asObject, asObjects, at } from "../../fields.js";
import { cacheTokens, sumOfTokens } from "../../model-output.js";
import type { Exchange, ReturnedResult, ToolMeaning } from "../activity.js";
import { jsonAt, nameAt, numberAt } from "../attributes.js";
import { exchangeOf, readMessage, readMessages } from "../messages.js";
import type { Span } from "../span.js";
import { asReturned, type Client, type Step, startOf } from "./client.js";

/** A subagent's prompts are numbered after its id. Those of the main agent have a row of these signs. */
const SUBAGENT_PROMPT = /^(.*[^#])#\d+$/;

/** Gemini CLI records each call as a log record and as a span, under no common id. Most spans are traces of their own. */
export const geminiCli: Client = {
  name: "gemini-cli",
  hasRuntimeVersion: true,
  wrote: ({ scope, name }) => scope === "gemini-cli" || name.startsWith("gemini_cli."),
  sessionOf: ({ attributes }) => nameAt(attributes, "session.id", "gen_ai.conversation.id"),
  read(span) {
    const { attributes } = span;
    const step = stepOf(span);
    if (step === undefined) return undefined;
    const prompt =
      nameAt(attributes, "prompt_id", "gen_ai.prompt.name") ??
      asId(at(jsonAt(attributes, "gen_ai.input.messages"), "prompt_id"));
    const subagent = nameAt(attributes, "agent_id") ?? SUBAGENT_PROMPT.exec(prompt ?? "")?.[1];
    const hasTwin = step.meaning.kind === "model" || step.meaning.kind === "tool";
    const isAside = step.turn?.isAside || nameAt(attributes, "role")?.startsWith("utility");
    return { start: startOf(span), ...step, turn: { ...step.turn, subagent, hasTwin, isAside } };
  },
};

function stepOf(span: Span): Step | undefined {
  const { attributes } = span;
  switch (span.name) {
    case "gemini_cli.user_prompt":
      return { meaning: { kind: "agent", input: nameAt(attributes, "prompt") }, turn: { opens: true } };
    case "gemini_cli.agent.finish": {
      const outcome = attributes.terminate_reason === "GOAL" ? "ok" : "cancelled";
      return { meaning: { kind: "agent" }, turn: { ends: true }, outcome };
    }
    case "gemini_cli.api_request":
      return loggedRequest(attributes);
    case "gemini_cli.api_response":
      return loggedResponse(attributes);
    case "gemini_cli.api_error":
      return { meaning: { kind: "model" }, outcome: "error", error: nameAt(attributes, "error.message", "error") };
    case "gemini_cli.tool_call":
      return { meaning: loggedCall(attributes) };
    case "gemini_cli.chat_compression":
      return { meaning: { kind: "compaction" }, turn: { isAside: true } };
    case "llm_call":
      return modelSpan(attributes);
    case "tool_call":
      return toolSpan(attributes);
    default:
      return undefined;
  }
}

/** A tool's output is logged only as a part of the next request. */
function loggedRequest(attributes: JsonObject): Step | undefined {
  const { results } = exchangeOf(readMessages(jsonAt(attributes, "request_text"), "user"), []);
  const read = ({ tool = "", output, asked }: ReturnedResult): ReturnedResult => ({
    tool,
    asked,
    ...asReturned(geminiToolResult(tool, output, asked?.args)),
  });
  return results && { meaning: { kind: "model", isRequest: true, results: results.map(read) } };
}

function loggedResponse(attributes: JsonObject): Step {
  const logged = jsonAt(attributes, "response_text");
  const chunks = asObjects(Array.isArray(logged) ? logged : [logged ?? null]);
  const response = responseIn(chunks.map((chunk) => at(asArray(chunk.candidates)[0], "content")));
  return {
    turn: { ends: isFinal(response) },
    meaning: {
      kind: "model",
      ...response,
      model: nameAt(attributes, "model"),
      finishReason: asId(asArray(jsonAt(attributes, "finish_reasons"))[0]),
      inputTokens: numberAt(attributes, "input_token_count"),
      ...cacheTokens(attributes.cached_content_token_count),
      outputTokens: sumOfTokens(attributes.output_token_count, attributes.thoughts_token_count),
    },
  };
}

/** A streamed response comes in chunks, which may end within a word. */
function responseIn(contents: (Json | undefined)[]): Exchange {
  const parts = contents.flatMap((content) => asObjects(at(content, "parts")));
  const texts = parts.flatMap(({ text, thought }) => (typeof text === "string" && !thought ? [text] : []));
  const { reasoning, calls } = exchangeOf([], [readMessage({ parts }, "assistant")]);
  return { text: texts.length > 0 ? texts.join("") : undefined, reasoning, calls };
}

/** The client asks again after a blank response. */
function isFinal({ text, calls }: Exchange): boolean {
  return calls === undefined && Boolean(text?.trim());
}

function loggedCall(attributes: JsonObject): ToolMeaning {
  const tool = nameAt(attributes, "function_name") ?? "";
  const call = { kind: "tool" as const, tool, args: jsonAt(attributes, "function_args"), ...roleOf(tool) };
  if (attributes.decision === "reject") return { ...call, blocked: true };
  if (readBoolean(attributes.success) === false) return { ...call, ok: false, output: nameAt(attributes, "error") };
  // A command that fails is logged as a success, and has its exit code only if prompts are logged.
  return { ...call, exitCode: numberAt(asObject(jsonAt(attributes, "metadata")) ?? {}, "exitCode") };
}

/** A span without content says less than the log record, and not even where a turn ends. */
function modelSpan(attributes: JsonObject): Step | undefined {
  const output = jsonAt(attributes, "gen_ai.output.messages");
  if (output === undefined) return undefined;
  const response = responseIn(Array.isArray(output) ? output : [output]);
  const inputTokens = numberAt(attributes, "gen_ai.usage.input_tokens");
  const outputTokens = numberAt(attributes, "gen_ai.usage.output_tokens");
  // The client's own errands, such as choosing a model, are offered no tools.
  const isAside = (nameAt(attributes, "gen_ai.tool.definitions") ?? "[]") === "[]";
  return {
    turn: { ends: isFinal(response), isAside },
    meaning: {
      kind: "model",
      ...response,
      model: nameAt(attributes, "gen_ai.request.model"),
      inputTokens,
      outputTokens,
    },
  };
}

function toolSpan(attributes: JsonObject): Step | undefined {
  const request = jsonAt(attributes, "gen_ai.input.messages");
  if (request === undefined) return undefined;
  const tool = nameAt(attributes, "gen_ai.tool.name") ?? "";
  const [id, args] = [nameAt(attributes, "gen_ai.tool.call_id"), at(request, "args")];
  const { status = null, response } = asObject(jsonAt(attributes, "gen_ai.output.messages")) ?? {};
  const result = recordedResult({
    name: tool,
    args: args ?? null,
    status,
    result: at(response, "responseParts") ?? [],
  });
  return { meaning: { kind: "tool", tool, id, args, ...roleOf(tool), ...asReturned(result ?? {}) } };
}

function roleOf(tool: string): Pick<ToolMeaning, "toolKind"> {
  return { toolKind: geminiToolRole(tool).toolKind };
}
