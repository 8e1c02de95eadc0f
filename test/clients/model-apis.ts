// As much of each maker's streaming API as its own client needs.
import type { ModelApi } from "./scripted-model.js";

const [INPUT_TOKENS, OUTPUT_TOKENS] = [1000, 50];
export const TOKENS_PER_RESPONSE = INPUT_TOKENS + OUTPUT_TOKENS;

export const messagesApi: ModelApi = {
  messagesOf: (path, body) => (/\/messages(?:\?|$)/.test(path) && body.tools?.length ? body.messages : undefined),
  isFromModel: ({ role }) => role === "assistant",
  eventsOf({ text, calls = [] }, id) {
    const words = text
      ? [
          [
            { type: "text", text: "" },
            { type: "text_delta", text },
          ],
        ]
      : [];
    const uses = calls.map(({ name, input }, index) => [
      { type: "tool_use", id: `toolu_${id}_${index}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]);
    const usage = { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS };
    return [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      ...[...words, ...uses].flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

export const responsesApi: ModelApi = {
  messagesOf: (path, body) => (path.endsWith("/responses") ? body.input : undefined),
  isFromModel: ({ role, type }) => role === "assistant" || type === "function_call" || type === "custom_tool_call",
  eventsOf({ text, calls = [] }, id) {
    const words = text ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] : [];
    const uses = calls.map(({ input, ...names }, index) => ({
      ...names,
      call_id: `call_${id}_${index}`,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) }),
    }));
    const usage = { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS, total_tokens: TOKENS_PER_RESPONSE };
    return [
      { type: "response.created", response: { id } },
      ...[...words, ...uses].map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

export const geminiApi: ModelApi = {
  messagesOf: (path, body) => (path.includes(":streamGenerateContent") ? body.contents : undefined),
  isFromModel: ({ role }) => role === "model",
  eventsOf({ text, calls = [] }) {
    const uses = calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
    const content = { role: "model", parts: [...(text ? [{ text }] : []), ...uses] };
    const usageMetadata = {
      promptTokenCount: INPUT_TOKENS,
      candidatesTokenCount: OUTPUT_TOKENS,
      totalTokenCount: TOKENS_PER_RESPONSE,
    };
    return [{ candidates: [{ content, finishReason: "STOP" }], usageMetadata }];
  },
};
