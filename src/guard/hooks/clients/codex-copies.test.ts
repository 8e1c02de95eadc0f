import { expect, test } from "vitest";
import { denialIn, sessionOf } from "../../../../test/hook-clients.js";
import { serve } from "../../../../test/serve.js";

/** Plays two turns with each hook installed so many times. Gives what Codex is told, and the events that are recorded. */
async function play(copies: number) {
  const { url, request } = await serve();
  const session = sessionOf("codex", { env: { TELLTALE_URL: url } });
  const told: object[] = [];
  async function fire(turn_id: string, ...parallel: object[]) {
    const answers = [];
    for (let copy = 0; copy < copies; copy++) {
      for (const payload of parallel) answers.push(await session.send({ ...payload, turn_id }));
    }
    told.push(...answers.filter((answer) => Object.keys(answer).length > 0));
    return answers[0];
  }
  await fire("t1", session.prompt("Fix the shop"));
  for (let step = 0; step < 6; step++) {
    const calls = [session.shell("ls"), session.shell("pwd")];
    await fire("t1", { hook_event_name: "PreModelRequest" });
    if (denialIn("codex", await fire("t1", ...calls.map(session.before)))) continue;
    await fire("t1", ...calls.map((call) => session.after(call, "shop")));
  }
  await fire("t1", session.reply("I am stuck."));
  await fire("t2", session.prompt("Fix the shop"));
  await fire("t2", session.reply("All tests pass."));
  await fire("t2", session.reply("I have not run the tests.", true));
  const runs = (await request("GET", "/api/v1/runs")).body.items;
  return { told, faults: session.faults, runs: runs.map(({ status, toolCalls }) => ({ status, toolCalls })) };
}

test("each step counts once when both the user and the project have the hooks", async () => {
  const once = await play(1);
  expect(once).toMatchObject({ faults: [], runs: [{ toolCalls: 0 }, { toolCalls: 12 }] });
  expect(once.told.filter((answer) => denialIn("codex", answer))).not.toEqual([]);
  expect(await play(2)).toEqual(once);
});
