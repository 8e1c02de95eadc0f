import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLIENTS, denialIn, sessionOf } from "../../../../test/hook-clients.js";

/** A million input tokens, nine tenths of them cached, written twice as each client does. */
const RECORDS = {
  "claude-code": (id: number, model: string) => ({
    type: "assistant",
    message: { id: `m${id}`, model, usage: { input_tokens: 1e5, cache_read_input_tokens: 9e5, output_tokens: 0 } },
  }),
  codex: (id: number) => ({
    type: "event_msg",
    payload: {
      type: "token_count",
      info: {
        total_token_usage: { input_tokens: id * 1e6 },
        last_token_usage: { input_tokens: 1e6, cached_input_tokens: 9e5 },
      },
    },
  }),
  "gemini-cli": (id: number, model: string) => ({
    type: "gemini",
    id: `m${id}`,
    model,
    tokens: { input: 1e6, cached: 9e5 },
  }),
};

async function answersTo(client, model: string) {
  const { send, prompt, before, shell, rollout } = sessionOf(client, {
    files: { "telltale.yaml": "budget: { maxCostPerRun: 0.5 }" },
  });
  await send({ ...prompt("Mend it"), model });
  const answers = [];
  for (const id of [1, 2, 3]) {
    appendFileSync(rollout, `${JSON.stringify(RECORDS[client](id, model))}\n`.repeat(2));
    answers.push(await send({ ...before(shell(`cat ${id}.txt`)), model }));
  }
  return answers;
}

test.each(CLIENTS)("in %s, the third response of 19 cents exceeds a budget of 50", async (client) => {
  const denials = (await answersTo(client, "claude-haiku-4-5")).map((answer) => denialIn(client, answer));
  expect(denials).toEqual([undefined, undefined, expect.stringContaining("an estimated $0.57")]);
});

test("the person is told once that a model without a price escapes the budget", async () => {
  expect(await answersTo("claude-code", "our-model")).toEqual([
    { systemMessage: expect.stringContaining('cannot be applied to the model "our-model"') },
    {},
    {},
  ]);
});
