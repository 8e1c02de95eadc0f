import type { JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { parseTime } from "../../../../core/events/time.js";
import { keyword } from "../../chat-message.js";
import { asId, asObject, asString, at } from "../../fields.js";
import type { ResultFields } from "../../model-output.js";
import { cacheTokens } from "../../model-output.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import { geminiToolResult, geminiToolRole } from "../gemini-cli-tools.js";

/** What `gemini --output-format stream-json` prints. Its results are what a person sees, without exit codes. */
export const geminiCliStream = clientFormat({
  id: "gemini-cli-stream",
  title: "Gemini CLI's stream-json",
  client: "gemini-cli",
  recognises(value) {
    const { type, session_id, model, tool_id, tool_name } = asObject(value) ?? {};
    if (type === "init") return typeof session_id === "string" && typeof model === "string";
    return (
      type === "tool_use" &&
      typeof tool_id === "string" &&
      typeof tool_name === "string" &&
      "parameters" in Object(value)
    );
  },
  reader,
});

function reader(file: ClientFile): RecordReader {
  let model: string | undefined;
  /** The stream does not mark responses, so a new one is taken to begin after a prompt or a result. */
  let response: string | undefined;
  return (record, { place }) => {
    const { type } = record;
    const moment = { place, time: parseTime(record.timestamp) };
    if (type === "init") {
      model = asString(record.model);
      return file.begin({ id: asId(record.session_id), hasHistory: true });
    }
    const thread = file.thread();
    const [call, text] = [asId(record.tool_id), asString(record.content)];
    if (type === "message" && keyword(record.role) === "user" && text !== undefined) {
      response = undefined;
      thread.prompt(file.nextId(), text, moment);
    } else if (type === "message" && keyword(record.role) === "assistant" && text !== undefined) {
      response ??= file.nextId();
      // The text comes in pieces that may end within a word, so they are joined with nothing between them.
      const fields = thread.runForResponse(response, moment).response(response, moment);
      thread.respond(response, { model }, moment).expectEnding(undefined, moment);
      fields.text = (fields.text ?? "") + text;
    } else if (type === "tool_use" && typeof record.tool_name === "string") {
      const tool = record.tool_name;
      response ??= file.nextId();
      thread.respond(
        response,
        { model, calls: [{ tool, args: record.parameters, call, role: geminiToolRole(tool) }] },
        moment,
      );
    } else if (type === "tool_result" && call !== undefined) {
      response = undefined;
      thread.result({ call, ...resultOf(thread.run?.openCall(call)?.tool ?? "", record) }, moment);
    } else if (type === "error") {
      thread.run?.add({ type: "error", message: asString(record.message) ?? "error" }, moment);
    } else if (type === "result") {
      // Only the whole run's usage is known, so its last response carries it.
      const usage = {
        inputTokens: readNumber(at(record.stats, "input_tokens")),
        ...cacheTokens(at(record.stats, "cached")),
        outputTokens: readNumber(at(record.stats, "output_tokens")),
      };
      const run =
        usage.inputTokens || response
          ? thread.respond(response ?? file.nextId(), { model, ...usage }, moment)
          : undefined;
      const error = asString(at(record.error, "message"));
      thread.end(record.status === "error" ? { status: "error", error } : (run?.ending ?? { status: "ok" }), moment);
    } else {
      thread.passOver(record, moment);
    }
  };
}

/** A tool that shows a person nothing, such as `read_file`, did give the model something, so that output is unknown. */
function resultOf(tool: string, { status, output, error }: JsonObject): ResultFields {
  if (status === "error") return geminiToolResult(tool, { error: at(error, "message") ?? (output || "error") });
  const exitCode =
    tool === "run_shell_command" ? /^Command exited with code: (-?\d+)$/.exec(asString(output) ?? "")?.[1] : undefined;
  return {
    output: output || undefined,
    exitCode: readNumber(exitCode),
    ok: tool === "run_shell_command" || tool.startsWith("mcp") ? undefined : true,
  };
}
