import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLIENTS, denialIn, sessionOf } from "../../../../test/hook-clients.js";
import { copilotSession, opencodeSession } from "../../../../test/played-clients.js";

const BUDGET = "budget: { maxCostPerRun: 0.5 }";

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
    files: { "telltale.yaml": BUDGET },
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

const reading = (id: number) => [{ tool: "bash", args: { command: `cat ${id}.txt` }, run: () => `text ${id}` }];

test("in Copilot CLI, the third response of 19 cents exceeds it too", async () => {
  const { prompt, note, call } = copilotSession({}, BUDGET);
  await prompt("Mend it");
  const outcomes = [];
  for (const id of [1, 2, 3]) {
    note("session.usage_record", { usage: { model: "claude-haiku-4.5", inputTokens: 1e6, cacheReadTokens: 9e5 } });
    outcomes.push(...(await call(reading(id))));
  }
  expect(outcomes.map(({ hasRun }) => hasRun)).toEqual([true, true, false]);
  expect(outcomes[2].shown).toContain("an estimated $0.57");
});

async function playOpenCode(modelID: string) {
  const session = opencodeSession({}, BUDGET, { modelID, cost: 0, tokens: { input: 1e5, cache: { read: 9e5 } } });
  await session.prompt("Mend it");
  const outcomes = [];
  for (const id of [1, 2, 3, 4]) outcomes.push(...(await session.call(reading(id))));
  return { ran: outcomes.map(({ hasRun }) => hasRun), toasts: session.toasts };
}

test("OpenCode gives a response's tokens after its calls, so there the next call is denied", async () => {
  expect(await playOpenCode("claude-haiku-4-5")).toEqual({
    ran: [true, true, true, false],
    toasts: [expect.stringContaining("an estimated $0.57")],
  });
});

test("OpenCode's cost of 0 for a model that it does not know is no price", async () => {
  expect((await playOpenCode("our-model")).toasts).toEqual([expect.stringContaining('the model "our-model"')]);
});
