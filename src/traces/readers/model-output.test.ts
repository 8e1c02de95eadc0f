import { expect, it } from "vitest";
import { chatResponse } from "./chat-message.js";
import { copilotUsage } from "./coding-agents/copilot/tools.js";
import { geminiUsage } from "./coding-agents/gemini-cli-usage.js";
import { opencodeUsage } from "./coding-agents/opencode/tools.js";
import { langChainCacheTokens } from "./model-output.js";

const chat = (usage) => chatResponse({ role: "assistant", content: "Hi", usage }, undefined);

it.each([
  ["OpenAI", chat({ prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 40 } })],
  ["DeepSeek", chat({ prompt_tokens: 100, prompt_cache_hit_tokens: 40 })],
  ["LiteLLM", chat({ prompt_tokens: 100, cache_read_input_tokens: 40 })],
  ["Anthropic in a chat", chat({ input_tokens: 50, cache_read_input_tokens: 40, cache_creation_input_tokens: 10 })],
  ["Copilot CLI", copilotUsage({ inputTokens: 100, cacheReadTokens: 40 })],
  ["Gemini CLI", geminiUsage("m", { input: 100, cached: 40 })],
  ["OpenCode", opencodeUsage({ tokens: { input: 50, cache: { read: 40, write: 10 } } })],
])("the input of %s includes its cached part once", (_name, usage) => {
  expect(usage).toMatchObject({ inputTokens: 100, cacheReadTokens: 40 });
});

it.each([
  [{ cache_read: 40, cache_creation: 10 }, [40, 10, undefined]],
  [{ cache_creation: 0, ephemeral_5m_input_tokens: 7, ephemeral_1h_input_tokens: 3 }, [undefined, 10, 3]],
  [{ cache_creation: 10, ephemeral_5m_input_tokens: 10 }, [undefined, 10, undefined]],
  [{ ephemeral_1hr_input_tokens: 3 }, [undefined, 3, 3]],
  [{ priority: 60, priority_cache_read: 40 }, [40, undefined, undefined]],
  [{ input: 60, input_cached_tokens: 40, output: 5 }, [40, undefined, undefined]],
  [{ input: 50, cache_read_input_tokens: 40, cache_creation_input_tokens: 10 }, [40, 10, undefined]],
])("LangChain's details %j give the reads, writes and long writes %j", (details, expected) => {
  const { cacheReadTokens, cacheWriteTokens, longCacheWriteTokens } = langChainCacheTokens(details);
  expect([cacheReadTokens, cacheWriteTokens, longCacheWriteTokens]).toEqual(expected);
});
