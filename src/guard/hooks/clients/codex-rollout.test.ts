import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FAKE_KEY } from "../../../../test/fake-secrets.js";
import { denialIn, sessionOf } from "../../../../test/hook-clients.js";
import { serve } from "../../../../test/serve.js";

const item = (type: string, fields: object) => ({ type: "response_item", payload: { type, ...fields } });
const script = (call_id: string, input: string) => item("custom_tool_call", { call_id, name: "exec", input });
const answer = (call_id: string, status: string, text = "") =>
  item("custom_tool_call_output", { call_id, output: `Script ${status}\nWall time 0.1 seconds\nOutput:\n${text}` });
const ended = (id: string, exit_code: number, aggregated_output: string) => ({
  type: "event_msg",
  payload: { type: "item_completed", item: { type: "CommandExecution", id, exit_code, aggregated_output } },
});
const CLAIM = "All tests pass.";

/** Its hooks are those of an earlier `init`, without PreModelRequest. */
async function codex(options?: object) {
  const session = sessionOf("codex", options);
  const write = (...records: object[]) =>
    appendFileSync(session.rollout, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  await session.send(session.prompt("Mend it"));
  return { ...session, write };
}

test("the rollout alone tells one script's loop from the model's", async () => {
  const { write, run } = await codex();
  write(script("s0", "for (;;) ..."));
  for (let count = 0; count < 8; count++) expect(await run("ls", "a.txt")).toEqual({});
  const denials = [];
  for (let count = 1; count <= 4; count++) {
    write(answer(`s${count - 1}`, "completed"), script(`s${count}`, "..."));
    denials.push(denialIn("codex", await run("ls", "a.txt")) !== undefined);
  }
  expect(denials).toEqual([false, false, false, true]);
});

test("a command that ends between two turns, unpolled, counts against the next reply", async () => {
  const { write, send, before, shell, prompt, reply } = await codex();
  const tests = shell("npm test");
  write(script("s1", "..."));
  await send(before(tests));
  write(answer("s1", "completed"));
  expect(await send(reply("The tests are running."))).toEqual({});
  write(ended(tests.id, 1, "Tests: 2 failed, 5 passed, 7 total"));
  await send(prompt("Well?"));
  expect(await send(reply(CLAIM))).toMatchObject({ decision: "block", reason: expect.stringContaining("2 failures") });
});

test("a patch whose error the script caught has failed all the same", async () => {
  const { url, request } = await serve();
  const { write, send, before, use, reply } = await codex({ env: { TELLTALE_URL: url } });
  write(script("s1", "try { ... } catch {}"));
  await send(before(use("apply_patch", { command: "*** Begin Patch" })));
  write(answer("s1", "completed"));
  await send(reply("The patch did not apply."));
  expect((await request("GET", "/api/v1/runs")).body.items).toMatchObject([{ toolCalls: 1, failedToolCalls: 1 }]);
});

test("a record that is half written is read once it is whole, and a rollout that shrinks does no harm", async () => {
  const { rollout, send, before, after, shell, reply, faults, run } = await codex();
  const tests = shell("npm test");
  await send(before(tests));
  const line = `${JSON.stringify(ended(tests.id, 1, "See the log"))}\n`;
  appendFileSync(rollout, `not JSON\n${line.slice(0, 40)}`);
  await send({ hook_event_name: "PreModelRequest" });
  appendFileSync(rollout, line.slice(40));
  await send(after(tests, "See the log"));
  expect(await send(reply(CLAIM))).toMatchObject({ decision: "block" });
  writeFileSync(rollout, "");
  expect(await run("ls", "a.txt")).toEqual({});
  expect(faults).toEqual([]);
});

test("nothing of an unanswered script is kept in the state", async () => {
  const { write, send, home } = await codex();
  write(script("s1", `login("${FAKE_KEY}")`));
  await send({ hook_event_name: "PreModelRequest" });
  const states = readdirSync(join(home, "hooks")).map((name) => readFileSync(join(home, "hooks", name), "utf8"));
  expect(states.join()).toContain('"id":"s1"');
  expect(states.join()).not.toContain("login");
});
