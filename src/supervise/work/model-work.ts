import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, generateText, jsonSchema, stepCountIs, type Tool, tool } from "ai";
import { excerpt } from "../../core/events/excerpt.js";
import { toJson } from "../../core/events/to-json.js";
import { guard } from "../../guard/frameworks/ai-sdk.js";
import { GuardError } from "../../guard/monitor/guard-error.js";
import type { CheckedProcess, Handler, ModelTool, Trigger } from "../definition/definition.js";
import { endpointOf, type ModelEndpoint } from "./model-endpoint.js";
import { findProgram } from "./program.js";
import { runProgram } from "./run-program.js";

export function modelWork(owner: CheckedProcess, name: string): Handler {
  const endpoint = endpointOf(owner, process.env);
  const provider = createOpenAICompatible({ name: "openai", baseURL: endpoint.baseUrl, apiKey: endpoint.apiKey });
  const model = provider.chatModel(name.replace(/^openai:/, ""));
  const tools = Object.fromEntries(Object.entries(owner.tools).map(([key, own]) => [key, toolOf(owner, key, own)]));
  return async (trigger, run, abortSignal) => {
    const options = {
      model,
      system: owner.instructions,
      prompt: promptOf(trigger),
      tools,
      stopWhen: stepCountIs(owner.maxSteps),
      // The runtime retries whole runs, and retries by the SDK would multiply those attempts.
      maxRetries: 0,
      abortSignal,
    };
    const result = await generateText(guard(options, { run })).catch((error: unknown) => {
      throw explained(error, endpoint);
    });
    abortSignal.throwIfAborted();
    if (run.verdict.action === "stop") throw new GuardError(run.verdict);
    if (result.toolCalls.length > 0 && result.steps.length >= owner.maxSteps) {
      throw new Error(`The model was still calling tools after ${owner.maxSteps} steps (maxSteps).`);
    }
    return result.text;
  };
}

function toolOf(owner: CheckedProcess, name: string, { description, parameters, execute, command }: ModelTool): Tool {
  const program = command && findProgram(owner, command, ["tools", name, "command"]);
  return tool({
    description,
    inputSchema: jsonSchema<unknown>({ type: "object", properties: {}, ...parameters }),
    execute: async (args, { abortSignal: signal = new AbortController().signal }) =>
      program ? runProgram(program, args, signal) : execute?.(args as never, { signal }),
  });
}

function promptOf({ trigger_type, payload }: Required<Trigger>): string {
  if (payload === undefined || payload === null || payload === "") return `A ${trigger_type} trigger has fired.`;
  return typeof payload === "string" ? payload : JSON.stringify(toJson(payload));
}

/** Adds the host and status that the SDK's message lacks, and hides the key, which a server may echo. */
function explained(error: unknown, { baseUrl, apiKey }: ModelEndpoint): unknown {
  if (!APICallError.isInstance(error)) return error;
  const what = error.statusCode === undefined ? "could not be reached" : `answered ${error.statusCode}`;
  const message = apiKey ? error.message.replaceAll(apiKey, "[key]") : error.message;
  return new Error(`The model's server at ${new URL(baseUrl).host} ${what}: ${excerpt(message, 400)}`);
}
