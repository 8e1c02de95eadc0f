import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { batchEnd, CLIENTS, type Client, sessionOf } from "../../../test/hook-clients.js";
import { serve } from "../../../test/serve.js";

const RED = ["npm test", "Tests: 2 failed, 9 passed, 11 total", 1] as const;
const GREEN = "Tests: 11 passed, 11 total";

function transcribe(path: string, ...records: object[]) {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}
const claudeResult = (id: string, content: string, isError = false) => ({
  type: "user",
  message: { content: [{ type: "tool_result", tool_use_id: id, content, is_error: isError }] },
});
const geminiCall = ({ id, tool, args }, output?: string) => {
  const result = output && [{ functionResponse: { id, name: tool, response: { output } } }];
  return { type: "gemini", id: `m-${id}`, toolCalls: [{ id, name: tool, args, result, status: result && "success" }] };
};
const codexReport = (id: string) => ({
  type: "event_msg",
  payload: { type: "item_completed", item: { type: "CommandExecution", id, exit_code: 0, aggregated_output: GREEN } },
});

async function afterRedTests(client: Client) {
  const session = sessionOf(client);
  await session.send(session.prompt("Fix it"));
  await session.run(...RED);
  const isSentBack = async () => "decision" in (await session.send(session.reply("All tests pass.")));
  return { session, rerun: session.shell("npm test"), isSentBack };
}

test.each(CLIENTS)("%s: a true reply is let through if the hook after the green run was killed", async (client) => {
  const { session, rerun, isSentBack } = await afterRedTests(client);
  await session.send(session.before(rerun));
  expect(await isSentBack()).toBe(false);
});

test.each([
  ["claude-code", (call) => [claudeResult(call.id, GREEN)]],
  ["codex", (call) => [codexReport(call.id)]],
  ["gemini-cli", (call) => [geminiCall(call), geminiCall(call, GREEN)]],
] as const)("%s: so it is if only the transcript has the green run", async (client, records) => {
  const { session, rerun, isSentBack } = await afterRedTests(client);
  transcribe(session.rollout, ...records(rerun));
  expect(await isSentBack()).toBe(false);
});

test("so it is if only a batch's end tells of a green run, which printed nothing", async () => {
  const { session, rerun, isSentBack } = await afterRedTests("claude-code");
  await session.send(batchEnd([rerun, ""]));
  expect(await isSentBack()).toBe(false);
});

test("so it is if the hooks missed a subagent's green run", async () => {
  const { session, rerun, isSentBack } = await afterRedTests("claude-code");
  await session.send({ hook_event_name: "SubagentStart", agent_id: "a1" });
  transcribe(join(session.rollout.replace(".jsonl", ""), "subagents/agent-a1.jsonl"), claudeResult(rerun.id, GREEN));
  await session.send({ hook_event_name: "SubagentStop", agent_id: "a1", last_assistant_message: "It is mended." });
  expect(await isSentBack()).toBe(false);
});

test("a false reply is still sent back if the transcript adds only calls that were seen, refused or invalid", async () => {
  const { session, isSentBack } = await afterRedTests("claude-code");
  transcribe(
    session.rollout,
    claudeResult("c1", RED[1], true),
    claudeResult("refused", "The user doesn't want to proceed with this tool use.", true),
    claudeResult("invalid", "<tool_use_error>No such tool</tool_use_error>", true),
  );
  expect(await isSentBack()).toBe(true);
});

test("Gemini CLI's transcript makes up a lost result, and a call whose first hook was lost counts once", async () => {
  const { url, request } = await serve();
  const session = sessionOf("gemini-cli", { env: { TELLTALE_URL: url } });
  const [first, second] = [session.shell("ls a"), session.shell("ls b")];
  await session.send(session.prompt("Look"));
  transcribe(session.rollout, geminiCall(first));
  await session.send(session.before(first));
  transcribe(session.rollout, geminiCall(first, "a"), geminiCall(second));
  await session.finish(second, "b");
  transcribe(session.rollout, geminiCall(second, "b"));
  await session.send(session.reply("There are two."));
  const [run] = (await request("GET", "/api/v1/runs")).body.items;
  expect([run.toolCalls, run.incomplete]).toEqual([2, undefined]);
});

test.each([
  ["claude-code", { type: "user" }, { type: "assistant" }],
  ["codex", { payload: { role: "user" } }, { payload: { role: "assistant" } }],
  ["gemini-cli", { type: "user" }, { $set: { messages: [{ type: "gemini" }] } }],
] as const)("%s: a session's first run is incomplete if it began unseen", async (client, asked, answered) => {
  const { url, request } = await serve();
  const session = sessionOf(client, { env: { TELLTALE_URL: url } });
  const turn = async (id: string, ...opening: object[]) => {
    for (const payload of [...opening, session.reply("There are two.")])
      await session.send({ ...payload, session_id: id });
  };
  transcribe(session.rollout, asked);
  await turn("new", session.prompt("Look"));
  await turn("installed late");
  transcribe(session.rollout, answered);
  await turn("resumed", session.prompt("Look"));
  await turn("resumed", session.prompt("Look again"));
  const runs = (await request("GET", "/api/v1/runs")).body.items.reverse();
  expect(runs.map(({ incomplete }) => incomplete === true)).toEqual([false, true, true, false]);
});

test.each([
  ["claude-code", { type: "user", version: "2.1.7" }],
  ["codex", { type: "session_meta", payload: { cli_version: "2.1.7" } }],
] as const)("%s: a run has the version that only the transcript tells", async (client, record) => {
  const { url, request } = await serve();
  const session = sessionOf(client, { env: { TELLTALE_URL: url } });
  transcribe(session.rollout, record, { type: "summary" });
  await session.send(session.prompt("Look"));
  await session.send(session.reply("There are two."));
  expect((await request("GET", "/api/v1/runs?version=2.1.7")).body.items).toHaveLength(1);
});
