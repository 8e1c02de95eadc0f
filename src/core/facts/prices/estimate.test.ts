import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { withCost } from "./estimate.js";

const TIME = Date.parse("2026-03-02T09:00:00Z");
const cost = (fields, prices = {}) => withCost({ type: "model_response", time: TIME, ...fields }, prices).costUsd;
const MILLION = { inputTokens: 1e6 };

test("the table agrees with its source on each maker's models, at any size and time", async () => {
  const makers = (await waitForUpdate()).filter((provider) => provider.model_match);
  let compared = 0;
  for (const { id: model } of makers.flatMap(({ models }) => models)) {
    for (const [scale, time] of [
      [1, TIME],
      [30, Date.parse("2026-11-02T20:00:00Z")],
    ]) {
      const [input, read, write, output] = [10_000, 6000, 1000, 500].map((count) => count * scale);
      const usage = { input_tokens: input, cache_read_tokens: read, cache_write_tokens: write, output_tokens: output };
      const listed = calcPrice(usage, model, { timestamp: new Date(time) });
      if (!listed?.model_price.input_mtok || !listed.model_price.output_mtok) continue;
      const tokens = { inputTokens: input, cacheReadTokens: read, cacheWriteTokens: write, outputTokens: output };
      expect(cost({ model, time, ...tokens }), model).toBeCloseTo(listed.total_price, 8);
      compared++;
    }
  }
  expect(compared).toBeGreaterThan(400);
});

test.each([
  ["anthropic/claude-haiku-4-5", "claude-haiku-4-5"],
  ["us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"],
  ["claude-opus-4-6[1m]", "claude-opus-4-6"],
  ["openai:GPT-4o", "gpt-4o"],
  ["gpt-4o-20240806", "gpt-4o"],
  ["models/gemini-2.5-flash", "gemini-2.5-flash"],
])("%s costs what %s does", (model, bare) => {
  expect(cost({ model, ...MILLION })).toBeGreaterThan(0);
  expect(cost({ model, ...MILLION })).toBe(cost({ model: bare, ...MILLION }));
});

test.each(["our-model", "ollama/deepseek-r1", "constructor", undefined])("%s has no price", (model) => {
  expect(cost({ model, ...MILLION })).toBeUndefined();
});

test("an hour in the cache costs twice the input", () => {
  const written = { model: "claude-haiku-4-5", ...MILLION, cacheWriteTokens: 1e6 };
  expect([cost(written), cost({ ...written, longCacheWriteTokens: 1e6 })]).toEqual([1.25, 2]);
});

test("a stated cost outranks the config, whose most exact name outranks the table", () => {
  const prices = {
    "*": { input: 1, output: 1 },
    "gpt-4o*": { input: 2, output: 2 },
    "gpt-4o": { input: 3, output: 3 },
  };
  const costs = ["other", "gpt-4o-mini", "gpt-4o"].map((model) => cost({ model, ...MILLION }, prices));
  expect(costs).toEqual([1, 2, 3]);
  expect(cost({ model: "gpt-4o", ...MILLION, costUsd: 0 }, prices)).toBe(0);
});
