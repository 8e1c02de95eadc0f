import { isObject } from "../../../core/events/json.js";
import { cacheTokens } from "../../../traces/readers/model-output.js";
import { contentText } from "../content-text.js";
import { overlay } from "../overlay.js";
import type { Generation } from "./generation.js";
import { followedUp, sentBack, textParts, withUsageOf } from "./send-back.js";
import type { Model, ModelRequest, Part, ResponseEnd } from "./shapes.js";

/** Wraps the model for one step, to add the nudge and to record the response before any tool runs. */
export function watchedModel(model: Model, generation: Generation, maxRetries: number): Model {
  const { attachment } = generation;
  let failures = 0;
  let nudge: string | undefined;

  function prepare(request: ModelRequest): ModelRequest {
    const attached = generation.attempt();
    attached.endOnAbort(request.abortSignal);
    const system = request.prompt.filter(({ role }) => role === "system");
    attached.recordPrompt(system.map(({ content }) => content).join("\n"));
    nudge ??= attached.run.takeNudge();
    if (nudge === undefined) return request;
    return { ...request, prompt: [...request.prompt, { role: "user", content: [{ type: "text", text: nudge }] }] };
  }

  async function callModel<Response>(
    request: ModelRequest,
    send: (request: ModelRequest) => PromiseLike<Response>,
  ): Promise<Response> {
    try {
      return await send(attachment.safely(() => prepare(request)) ?? request);
    } catch (error) {
      // `generateText` calls no callback when it fails, so count its retries to know when it gives up.
      if (isObject(error) && error.isRetryable === true && ++failures <= maxRetries)
        generation.current.run.error(error);
      else generation.current.fail(error, request.abortSignal);
      throw error;
    }
  }

  /** The guard's own request must not fail a call that had its answer, so after an error the first response stands. */
  async function callAgain<Response>(
    request: ModelRequest,
    send: () => PromiseLike<Response>,
  ): Promise<Response | undefined> {
    try {
      return await send();
    } catch (error) {
      if (request.abortSignal?.aborted) throw error;
      generation.current.run.error(error);
      return undefined;
    }
  }

  function record(request: ModelRequest, content: Part[], { finishReason, usage }: ResponseEnd): void {
    const { temperature, seed } = request;
    if (content.some(isCompaction)) generation.current.run.compaction();
    const input = typeof usage?.inputTokens === "object" ? usage.inputTokens : {};
    generation.lastText = contentText(content);
    generation.current.respond({
      model: model.modelId,
      text: generation.lastText,
      reasoning: contentText(content, ["reasoning"]),
      finishReason: typeof finishReason === "object" ? finishReason.unified : finishReason,
      inputTokens: total(usage?.inputTokens),
      ...cacheTokens(input.cacheRead ?? usage?.cachedInputTokens, input.cacheWrite),
      outputTokens: total(usage?.outputTokens),
      maxTokens: request.maxOutputTokens,
      settings: temperature === undefined && seed === undefined ? undefined : { temperature, seed },
    });
  }

  function watch(request: ModelRequest, stream: ReadableStream<Part>): ReadableStream<Part> {
    const reader = stream.getReader();
    const attached = generation.current;
    const content: Part[] = [];
    let hasFinished = false;
    let error: unknown;
    const read = (part: Part): void => {
      if (part.type === "text-delta") content.push({ type: "text", text: part.delta });
      if (part.type === "reasoning-delta") content.push({ type: "reasoning", text: part.delta });
      if (isCompaction(part)) content.push(part);
      if (part.type === "error") error = generation.streamError = part.error;
      if (part.type !== "finish") return;
      hasFinished = true;
      record(request, content, part as ResponseEnd);
    };
    return new ReadableStream({
      async pull(controller): Promise<void> {
        const next = await reader.read().catch((cause: unknown) => {
          attached.fail(cause, request.abortSignal);
          throw cause;
        });
        if (next.done) {
          if (!hasFinished) attached.fail(error ?? "The model's stream ended early.", request.abortSignal);
          controller.close();
          return;
        }
        attachment.safely(() => read(next.value));
        controller.enqueue(next.value);
      },
      cancel(reason): Promise<void> {
        if (error !== undefined) attached.fail(error);
        else if (!hasFinished) attached.end({ status: "cancelled" });
        return reader.cancel(reason);
      },
    });
  }

  return overlay(model, {
    async doGenerate(request) {
      const response = await callModel(request, (nudged) => model.doGenerate(nudged));
      attachment.safely(() => record(request, response.content, response));
      const again = sentBack(generation, request, response.content);
      const second = again && (await callAgain(again, () => model.doGenerate(again)));
      if (!second) return response;
      attachment.safely(() => record(request, second.content, second));
      return withUsageOf(response, second);
    },
    async doStream(request) {
      const response = await callModel(request, (nudged) => model.doStream(nudged));
      const stream = followedUp(watch(request, response.stream), async (content) => {
        const again = sentBack(generation, request, content);
        const second = again && (await callAgain(again, () => model.doStream(again)));
        return second && watch(again, second.stream);
      });
      return { ...response, stream };
    },
  } satisfies Partial<Model>);
}

/** A stand-in model that answers with the stop message, which ends the loop whatever the user's `stopWhen` is. */
export function stoppedModel(model: Model, text: string): Model {
  const end = {
    finishReason: { unified: "other", raw: "telltale-stop" },
    usage: { inputTokens: { total: 0 }, outputTokens: { total: 0 } },
  };
  const parts = [...textParts(text), { type: "finish", ...end }];
  const start = (controller: ReadableStreamDefaultController<Part>): void => {
    for (const part of parts) controller.enqueue(part);
    controller.close();
  };
  return overlay(model, {
    doGenerate: async () => ({ ...end, content: [{ type: "text", text }], warnings: [] }),
    doStream: async () => ({ stream: new ReadableStream({ start }) }),
  } satisfies Partial<Model>);
}

/** The providers of OpenAI and Anthropic mark the part in which the server has summarised the context. */
function isCompaction({ kind, providerMetadata }: Part): boolean {
  const anthropic = isObject(providerMetadata) ? providerMetadata.anthropic : undefined;
  return kind === "openai.compaction" || (isObject(anthropic) && anthropic.type === "compaction");
}

function total(tokens: number | { total?: number } | undefined): number | undefined {
  return typeof tokens === "object" ? tokens.total : tokens;
}
